import { type KyselyPlugin, OperationNodeTransformer, type QueryId, type RawNode } from 'kysely';
import type { Connection } from './connect-server.ts';

const TABLE = String.raw`(?:users|teams|memory_(?:documents|chunks|conflicts)|cems_\w+)`;
const OWN_TABLES = new RegExp(
  String.raw`(?<![\w.'"])${TABLE}(?![\w.])|(?<=')${TABLE}(?='::regclass)|(?<=to_regclass\(')${TABLE}(?=')`,
  'g',
);

/** Reads only the SQL that cems spells out. Values and quoted names are nodes of their own, and pass untouched. */
class Qualifier extends OperationNodeTransformer {
  constructor(private readonly schema: string) {
    super();
  }

  protected override transformRaw(node: RawNode, queryId?: QueryId): RawNode {
    const sqlFragments = node.sqlFragments.map((text) => text.replace(OWN_TABLES, `${this.schema}.$&`));
    return { ...super.transformRaw(node, queryId), sqlFragments };
  }
}

/**
 * The same queries, on the tables in a schema of cems's own. A search path would not do: behind a pooler it would have
 * to be set for every query, and the application's own triggers would see it.
 */
export function inSchema(connection: Connection, schema: string): Connection {
  const qualifier = new Qualifier(schema);
  const plugin: KyselyPlugin = {
    transformQuery: ({ node, queryId }) => qualifier.transformNode(node, queryId),
    transformResult: async ({ result }) => result,
  };
  return { ...connection, schema, db: connection.db.withSchema(schema).withPlugin(plugin) };
}

/** For SQL that PostgreSQL itself wrote, or that names nothing of cems's. */
export const verbatim = <S extends Pick<Connection, 'db'>>(store: S): S => ({
  ...store,
  db: store.db.withoutPlugins(),
});
