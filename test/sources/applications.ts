// Stand-ins for other people's applications. Each writes its tables as the real client does; `npm run interop` runs the real ones.

import { createHash } from 'node:crypto';
import { serverUrl } from '../support/database.ts';
import { WIDTH } from '../support/vectors.ts';

const md5 = (text) => createHash('md5').update(text).digest('hex');
const VECTOR = `vector(${WIDTH})`;
export const keywordsOf = (text) =>
  (text.toLowerCase().match(/\w{4,}/g) ?? []).map((word) => word.replace(/s$/, '')).join(' ');
/** Python writes microseconds. */
const pythonTime = (date) => date.toISOString().replace('Z', '123+00:00');

/**
 * `row` gives a memory's rows by table, with what each embeds in the place of its vector. `select` reads them back as
 * id, text, the date that the application shows, and the vector. `input` is what the application would embed for one.
 */
export function mem0(isPython) {
  const table = isPython ? 'mem0' : 'memories';
  const [created, updated, keywords, links] = isPython
    ? ['created_at', 'updated_at', 'text_lemmatized', 'linked_memory_ids']
    : ['createdAt', 'updatedAt', 'textLemmatized', 'linkedMemoryIds'];
  const input = ({ text }) => (isPython ? text.replaceAll('\n', ' ') : text);
  return {
    name: `mem0 for ${isPython ? 'Python' : 'JavaScript'}`,
    env: { CEMS_SOURCE: 'mem0' },
    ...{ table, key: 'id', keywords, links, created, input, isDated: true },
    ddl: [table, `${table}_entities`].map(
      (name) => `create table ${name} (id uuid primary key, vector ${VECTOR}, payload jsonb)`,
    ),
    rows({ id, text, owner, topic, date, extra }) {
      const time = isPython ? pythonTime(date) : date.toISOString();
      const payload = { data: text, hash: md5(text), user_id: owner, topic, [keywords]: keywordsOf(text) };
      return {
        [table]: {
          id,
          vector: { embed: input({ text }) },
          payload: { ...payload, [created]: time, [updated]: time, ...extra },
        },
      };
    },
    select: `select id, payload->>'data' as text, (payload->>'${created}')::timestamptz as date, vector,
      payload->>'hash' = md5(payload->>'data') as sound from ${table}`,
  };
}

const TOUCH = `create or replace function touch() returns trigger language plpgsql as 'begin new.updated_at = now(); return new; end'`;

export function langGraph(isPython) {
  const [namespace, field] = isPython ? ['prefix', 'field_name'] : ['namespace_path', 'field_path'];
  const input = ({ text, topic }) =>
    isPython
      ? `{"content": {"content": ${JSON.stringify(text)}}, "kind": "Memory"${topic ? `, "topic": "${topic}"` : ''}}`
      : JSON.stringify({ topic: topic ?? undefined, content: text });
  return {
    name: `LangGraph for ${isPython ? 'Python' : 'JavaScript'}`,
    env: { CEMS_SOURCE: 'langgraph' },
    ...{ table: 'store', key: 'key', input, isDated: true },
    ddl: [
      `create table store (${namespace} text, key text, value jsonb not null, created_at timestamptz, updated_at timestamptz,
        expires_at timestamptz, ${isPython ? 'ttl_minutes integer,' : ''} primary key (${namespace}, key))`,
      `create table store_vectors (${namespace} text, key text, ${field} text, ${isPython ? '' : 'text_content text not null,'}
        embedding ${VECTOR}, created_at timestamptz default now(), primary key (${namespace}, key, ${field}),
        foreign key (${namespace}, key) references store on delete cascade)`,
      ...(isPython ? [] : [TOUCH, 'create trigger touch before update on store for each row execute function touch()']),
    ],
    rows({ id, text, owner, topic, date, extra }) {
      const key = { [namespace]: `memories${isPython ? '.' : ':'}${owner}`, key: id };
      const value = isPython ? { kind: 'Memory', content: { content: text }, topic } : { topic, content: text };
      const embed = input({ text, topic });
      return {
        store: { ...key, value, created_at: pythonTime(date), updated_at: pythonTime(date), ...extra },
        store_vectors: { ...key, [field]: '$', text_content: embed, embedding: { embed }, created_at: date },
      };
    },
    select: `select key as id, coalesce(value->'content'->>'content', value->>'content') as text, value->>'topic' as topic,
      s.created_at as date, embedding as vector, ${isPython ? 'true' : 'text_content::jsonb = value'} as sound
      from store s left join store_vectors using (${namespace}, key)`,
  };
}

const COLLECTION = '820a833b-93de-4962-8d30-d2ae41bd33be';
const plain = { input: ({ text }) => text, isDated: false };

export const langChainV1 = {
  ...plain,
  name: "LangChain's PGVector",
  env: { CEMS_SOURCE: 'langchain:memories', CEMS_SOURCE_OWNER: 'user_id' },
  ...{ table: 'langchain_pg_embedding', key: 'id' },
  ddl: [
    'create table langchain_pg_collection (uuid uuid primary key, name varchar not null unique, cmetadata json)',
    `create table langchain_pg_embedding (id varchar primary key, embedding vector, document varchar, cmetadata jsonb,
      collection_id uuid references langchain_pg_collection on delete cascade)`,
    `insert into langchain_pg_collection values ('${COLLECTION}', 'memories')`,
  ],
  rows: ({ id, text, owner, topic, extra }) => ({
    langchain_pg_embedding: {
      id,
      collection_id: COLLECTION,
      embedding: { embed: text },
      document: text,
      cmetadata: { user_id: owner, topic },
      ...extra,
    },
  }),
  select: 'select id, document as text, embedding as vector, true as sound from langchain_pg_embedding',
};

export const langChainV2 = {
  ...plain,
  name: "LangChain's PGVectorStore",
  env: { CEMS_SOURCE: 'langchain:hybrid', CEMS_SOURCE_OWNER: 'user_id' },
  ...{ table: 'hybrid', key: 'langchain_id' },
  ddl: [
    `create table hybrid (langchain_id uuid primary key, content text not null, embedding ${VECTOR} not null,
      content_tsv tsvector, user_id text, langchain_metadata json)`,
  ],
  rows: ({ id, text, owner, topic }) => ({
    hybrid: {
      langchain_id: id,
      content: text,
      embedding: { embed: text },
      user_id: owner,
      langchain_metadata: { topic },
    },
  }),
  afterWrite: `update hybrid set content_tsv = to_tsvector('english', content) where langchain_id = $1`,
  select: `select langchain_id as id, content as text, embedding as vector, content_tsv = to_tsvector('english', content) as sound from hybrid`,
};

export const langChainJs = {
  ...plain,
  name: 'LangChain for JavaScript',
  env: { CEMS_SOURCE: 'langchain:plain' },
  ...{ table: 'plain', key: 'id' },
  ddl: ['create table plain (id uuid primary key, text text, metadata jsonb, embedding vector)'],
  rows: ({ id, text, owner, topic, extra }) => ({
    plain: { id, text, metadata: { user_id: owner, topic, ...extra }, embedding: { embed: text } },
  }),
  select: 'select id, text, embedding as vector, true as sound from plain',
};

/** Every name in it needs quoting, and one is that of a table of cems's. */
export const mapped = {
  ...plain,
  name: 'a mapped table',
  mapping: {
    ...{
      table: 'my "notes"; --',
      id: 'Note Id',
      text: 'users',
      vector: 'e.v',
      owner: 'meta.who',
      walls: ['meta.topic'],
    },
    ...{ created_at: 'made', md5: 'meta.md5' },
  },
  ...{ table: '"my ""notes""; --"', key: '"Note Id"', isDated: true },
  ddl: [
    `create table "my ""notes""; --" ("Note Id" uuid primary key, n integer generated always as identity, users varchar(300),
      size integer generated always as (length(users)) stored, "e.v" ${VECTOR}, made timestamptz, meta json)`,
  ],
  rows: ({ id, text, owner, topic, date }) => ({
    '"my ""notes""; --"': {
      'Note Id': id,
      users: text,
      'e.v': { embed: text },
      made: pythonTime(date),
      meta: { who: owner, topic: topic ?? null, md5: md5(text) },
    },
  }),
  select: `select "Note Id" as id, users as text, made as date, "e.v" as vector, meta->>'md5' = md5(users) as sound from "my ""notes""; --"`,
};

/** Each adapter runs on both stores, and its further dialects only on PostgreSQL, where they are quicker. */
export const APPLICATIONS = [
  ...[mem0(true), langGraph(false), langChainV2],
  ...(serverUrl ? [mem0(false), langGraph(true), langChainV1, langChainJs, mapped] : []),
];
