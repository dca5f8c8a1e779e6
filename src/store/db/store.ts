import { type Kysely, sql } from 'kysely';
import type { Settings } from '../../settings/load-settings.ts';
import type { MirrorOf } from './mirror.ts';
import type { SchemaFeatures } from './schema-features.ts';
import type { Tables } from './tables.ts';

export interface Store extends SchemaFeatures {
  /** The pool, or inside `transact` the transaction. */
  db: Kysely<Tables>;
  /** Where it is, without secrets. */
  name: string;
  embedded: boolean;
  /** Where pgvector is installed, quoted for SQL. */
  vectorSchema: string;
  /** Where its tables are, if not on the search path. */
  schema?: string;
  /** Set if its memories are a copy of somebody else's. */
  mirror?: Mirror;
  /** Whether another process waits for the embedded store. */
  isWanted?(): boolean;
  close(): Promise<void>;
}

export type Mirror = MirrorOf<Store>;

/** What every feature works with. */
export interface Context {
  settings: Settings;
  store: Store;
  /** Set when the caller may reach only this user's data. */
  userId?: string;
}

type Handle = Pick<Store, 'db'>;

/** For SQL that is clearer or faster raw than built. Every value is a parameter. Gives the rows. */
export const query =
  ({ db }: Handle) =>
  async <Row = unknown>(text: TemplateStringsArray, ...values: unknown[]): Promise<Row[]> =>
    (await sql<Row>(text, ...values).execute(db)).rows;

/** What `cems_store` says of the store as a whole. */
export const readFacts = ({ db }: Handle) => db.selectFrom('cems_store').selectAll().executeTakeFirstOrThrow();

/** Inside a transaction already, the work joins it. */
export const transact = <S extends Handle, T>(store: S, work: (transaction: S) => Promise<T>): Promise<T> =>
  store.db.isTransaction ? work(store) : store.db.transaction().execute((db) => work({ ...store, db }));

/** Yields what `read` does, all of it from one moment of the store. */
export async function* fromSnapshot<T>(store: Store, read: (snapshot: Store) => AsyncIterable<T>): AsyncGenerator<T> {
  const db = await store.db.startTransaction().setIsolationLevel('repeatable read').execute();
  try {
    yield* read({ ...store, db });
  } finally {
    await db.rollback().execute();
  }
}

/** Many rows as one parameter, for `jsonb_to_recordset`. */
export const json = (value: unknown) => sql`${JSON.stringify(value)}::jsonb`;

/** A name of pgvector's. Its schema may be off the search path, which a transaction pooler would not let cems set. */
export const pgvector = (store: Store, name: string) => sql`${sql.raw(`${store.vectorSchema}.`)}${sql.id(name)}`;

export const uuids = (ids: readonly string[]) => sql`${`{${ids.join(',')}}`}::uuid[]`;

export const anyOf = (ids: readonly string[]) => sql<string>`any(${uuids(ids)})`;

export const epochMs = (column: string) => sql`floor(date_part('epoch', ${sql.ref(column)}) * 1000 + 0.0005)`;

/** Limits a query to one user, where one is given. */
export const ownedBy = (column: string, userId: string | undefined) =>
  sql<boolean>`${userId ? sql`${sql.ref(column)} = ${userId}` : sql`true`}`;

/** Limits a query to ids that start with a prefix, where one is given. As a range, so that an index serves it. */
export function startsWith(column: string, prefix: string | undefined) {
  if (prefix === undefined) return sql`true`;
  const digits = prefix.replaceAll('-', '');
  if (!/^[\da-f]{1,32}$/i.test(digits)) return sql`false`;
  return sql`${sql.ref(column)} between ${digits.padEnd(32, '0')}::uuid and ${digits.padEnd(32, 'f')}::uuid`;
}
