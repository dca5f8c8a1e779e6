// mem0's pgvector table. Its Python client writes snake_case, and its JavaScript client camelCase.
import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { unique } from '../../collections.ts';
import { dayOf } from '../../rules/dates.ts';
import { stringIn } from '../json-text.ts';
import { type Catalog, columnOf, isVector, type Table } from '../tables/catalog.ts';
import {
  type Layout,
  type Path,
  type Row,
  rawIn,
  textIn,
  timeOf,
  valuesOf,
  wallOf,
  withTextIn,
} from '../tables/layout.ts';
import { entityLinks } from './entities.ts';
import { switchModel } from './switch-model.ts';

const at = (key: string): Path => ['payload', key];
const [TEXT, HASH] = [at('data'), at('hash')];
const DIALECTS = [
  { created: 'created_at', updated: 'updated_at', keywords: 'text_lemmatized' },
  { created: 'createdAt', updated: 'updatedAt', keywords: 'textLemmatized' },
] as const;
const [PYTHON, JAVASCRIPT] = DIALECTS;
const NO_WALL = new Set(['id', ...['data', 'hash', ...DIALECTS.flatMap(Object.values)].map((key) => `payload.${key}`)]);
const OWNERS = ['payload.user_id', 'payload.userId'];

const hasItsColumns = (table: Table) =>
  columnOf(table, 'id')?.base === 'uuid' &&
  columnOf(table, 'payload')?.base === 'jsonb' &&
  table.columns.some((column) => column.name === 'vector' && isVector(column));

export const mem0Tables = ({ tables }: Catalog): Table[] =>
  tables.filter((table) => hasItsColumns(table) && !/_entities$|^mem0migrations$/.test(table.name));

const dialectOf = (row: Row) => (rawIn(row, at(JAVASCRIPT.created)) ? JAVASCRIPT : PYTHON);

function keywordsIn(rows: Row[]) {
  const known = rows.flatMap((row) => textIn(row, at(dialectOf(row).keywords)) ?? []);
  const lemmas = unique(known.join(' ').split(/\s+/).filter(Boolean));
  return { lemmas, inSome: known.length > 0, inAll: known.length === rows.length };
}

/** All the rows that one change writes may have the same sources. */
const knownKeywords = new WeakMap<Row[], ReturnType<typeof keywordsIn>>();

/** What the client that wrote a payload embeds of its text. */
const embedded = (text: string, isPython: boolean) => (isPython ? text.replaceAll('\n', ' ') : text);

export function mem0Layout({ tables }: Catalog, table: Table): Layout {
  const entities = tables.find(
    (other) => other.schema === table.schema && other.name === `${table.name}_entities` && hasItsColumns(other),
  );
  const today = dayOf(Date.now());
  return {
    kind: 'mem0 table',
    table,
    keys: ['id'],
    vector: 'vector',
    version: sql`case when t.payload->>'expiration_date' < ${today} collate "C" then 'expired' end`,
    links: entities && entityLinks(entities),
    switchModel: (...given) => switchModel([table, entities ?? []].flat(), ...given),

    read(row) {
      const values = valuesOf(row, table);
      const get = (key: string) => stringIn(values.get(`payload.${key}`));
      const text = get('data');
      if (text === undefined || get('hash') === undefined) return 'without "data" and "hash"';
      if (get('memory_type') === 'procedural_memory') return 'procedural';
      if (get('role') !== undefined) return 'raw chat turns';
      if ((get('expiration_date') || today) < today) return 'expired';
      const owner = OWNERS.map((name) => values.get(name)).find((raw) => raw && raw !== 'null');
      const walls = [...values].flatMap(([name, raw]): [string, string][] =>
        NO_WALL.has(name) ? [] : [[name.replace('.attributedTo', '.attributed_to'), raw]],
      );
      return {
        text,
        id: row.columns.id!,
        owner: stringIn(owner) ?? owner,
        ...wallOf(walls, OWNERS),
        createdAt: timeOf(get(JAVASCRIPT.created) ?? get(PYTHON.created)),
        updatedAt: timeOf(get(JAVASCRIPT.updated) ?? get(PYTHON.updated)),
      };
    },

    fields(row) {
      const { created, updated, keywords } = dialectOf(row);
      return { text: TEXT, created: at(created), updated: at(updated), derived: [HASH, at(keywords)] };
    },

    derive(row, text, { sources, whole }) {
      const hashed = withTextIn(row, HASH, createHash('md5').update(text).digest('hex'));
      const [own, others] = [keywordsIn([row]), knownKeywords.getOrInsertComputed(sources, keywordsIn)];
      if (!own.inSome && !others.inSome) return hashed;
      const lemmas = unique([...own.lemmas, ...others.lemmas]);
      const isUnion = whole && own.inAll && others.inAll;
      return withTextIn(hashed, at(dialectOf(row).keywords), keywordsFor(text, lemmas, isUnion));
    },

    embeds: (row) => embedded(textIn(row, TEXT) ?? '', dialectOf(row) === PYTHON),
  };
}

/**
 * The clients search by lemmas, which cems cannot make. A text that states all of its sources has all of theirs. Any other
 * has its own words, and those lemmas that begin one of them: the rest may be of words that were erased.
 */
function keywordsFor(text: string, lemmas: string[], isUnion: boolean): string {
  if (isUnion) return lemmas.join(' ');
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const starts = new Set(
    words.flatMap((word) => [0, 1, 2, 3, 4].map((cut) => word.slice(0, Math.max(3, word.length - cut)))),
  );
  const isInText = (lemma: string) => starts.has(lemma) || starts.has(lemma.replace(/[ey]$/, ''));
  return unique([...lemmas.filter(isInText), ...words]).join(' ');
}
