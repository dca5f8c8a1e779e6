import { createHash } from 'node:crypto';
import type pg from 'pg';
import { idsOf, slices } from '../../src/collections.ts';
import { serverSchema } from '../support/server-schema.ts';
import { direction, WIDTH } from './workload/vectors.ts';
import type { Memory } from './workload/workload.ts';

const BATCH = 1000;

/** Builds a CEMS server's database that holds these memories for one user, and that `cems` has never seen. */
export async function seed(client: pg.Client, memories: Memory[], { indexed }) {
  await client.query(serverSchema({ width: WIDTH }));
  await client.query(`insert into users (username, api_key_hash, api_key_prefix) values ('bench', '', '')`);
  await withoutSearchIndexes(client, indexed, () => addMemories(client, memories));
  await client.query('vacuum analyze');
}

export async function addMemories(client: pg.Client, memories: Memory[]) {
  for (const batch of slices(memories, BATCH)) {
    await insertDocuments(client, batch);
    await insertChunks(client, batch);
  }
}

/** Adds a row of `valuesOf` for each memory. */
async function fill(client: pg.Client, table: string, memories: Memory[], valuesOf: (memory: Memory) => unknown[]) {
  for (const batch of slices(memories, BATCH)) {
    let place = 0;
    const rows = batch.map(valuesOf);
    const places = rows.map((row) => `(${row.map(() => `$${++place}`)})`);
    await client.query(`insert into ${table} values ${places}`, rows.flat());
  }
  await client.query(`vacuum analyze ${table}`);
}

/** Read once, or memories of one age would differ by a millisecond here and there, and no two seedings be alike. */
const NOW = Date.now();
const dateOf = ({ daysOld }: Memory) => new Date(NOW - daysOld * 86_400_000);

/** Builds the table of a mem0 for Python, with a user for each project. */
export async function seedMem0(client: pg.Client, memories: Memory[]) {
  await client.query(`create extension if not exists vector;
    create table mem0 (id uuid primary key, vector vector(${WIDTH}), payload jsonb)`);
  await fill(client, 'mem0', memories, (memory) => {
    const [{ id, text, project, category, vector }, at] = [memory, dateOf(memory)];
    const own = { data: text, hash: createHash('md5').update(text).digest('hex'), text_lemmatized: text.toLowerCase() };
    return [
      id,
      binary(vector()),
      { ...own, user_id: project, category, attributed_to: 'user', created_at: at, updated_at: at },
    ];
  });
}

/** Gives mem0 an entity for every three memories of a user, in the order of their ids. */
export async function seedMem0Entities(client: pg.Client, memories: Memory[]) {
  await client.query('create table mem0_entities (like mem0 including all)');
  const byId = memories.toSorted((a, b) => a.id.localeCompare(b.id));
  const threes = [...Map.groupBy(byId, ({ project }) => project).values()].flatMap((own) => [...slices(own, 3)]);
  const linksOf = new Map(threes.map((three) => [three[0], idsOf(three)]));
  await fill(client, 'mem0_entities', [...linksOf.keys()], (first) => {
    const data = `Entity ${first.id}`;
    const payload = { data, user_id: first.project, linked_memory_ids: linksOf.get(first) };
    return [first.id, binary(direction(data)), payload];
  });
}

/** Builds LangGraph's store for Python as LangMem's tool fills it, with a namespace for each project. */
export async function seedLangGraph(client: pg.Client, memories: Memory[]) {
  await client.query(`create extension if not exists vector;
    create table store (prefix text, key text, value jsonb not null, created_at timestamptz, updated_at timestamptz,
      expires_at timestamptz, ttl_minutes integer, primary key (prefix, key));
    create table store_vectors (prefix text, key text, field_name text, embedding vector(${WIDTH}),
      created_at timestamptz default now(), primary key (prefix, key, field_name),
      foreign key (prefix, key) references store on delete cascade)`);
  await fill(client, 'store', memories, (memory) => [
    memory.project,
    memory.id,
    { content: memory.text },
    dateOf(memory),
    dateOf(memory),
  ]);
  await fill(client, 'store_vectors', memories, ({ project, id, text }) => [
    project,
    id,
    '$',
    binary(direction(`{"content": ${JSON.stringify(text)}}`)),
  ]);
}

/** Builds the table `notes` of LangChain's PGVectorStore, with a user for each project. */
export async function seedLangChain(client: pg.Client, memories: Memory[]) {
  await client.query(`create extension if not exists vector;
    create table notes (langchain_id uuid primary key, content text not null, embedding vector(${WIDTH}) not null,
      langchain_metadata json)`);
  await fill(client, 'notes', memories, ({ id, text, vector, project }) => [
    id,
    text,
    binary(vector()),
    { user_id: project },
  ]);
}

/** Gives further users the same memories as the first. */
export async function cloneUser(client: pg.Client, users: number) {
  await client.query(`
    create temporary table documents as select * from memory_documents;
    create temporary table chunks as select * from memory_chunks;
    insert into users (username, api_key_hash, api_key_prefix) select 'user-' || n, '', n from generate_series(2, ${users}) n;
    insert into memory_documents
      (id, user_id, category, source_ref, content, content_hash, content_bytes, created_at, updated_at)
    select md5(d.id || username)::uuid, u.id, category, source_ref, content, content_hash, content_bytes, d.created_at, updated_at
    from users u, documents d where username <> 'bench' order by u.id;
    insert into memory_chunks (document_id, seq, pos, content, embedding, created_at)
    select md5(document_id || username)::uuid, seq, pos, content, embedding, c.created_at
    from users u, lateral (select * from chunks where u.id is not null offset 0) c where username <> 'bench'`);
  await client.query('vacuum analyze');
}

/** Building the search indexes afterwards is several times faster than inserting under them. */
async function withoutSearchIndexes(client: pg.Client, indexed: boolean, fill: () => Promise<void>) {
  const { rows } = await client.query(`select indexname, indexdef from pg_indexes where indexdef ~ 'USING (hnsw|gin)'`);
  for (const { indexname } of rows) await client.query(`drop index ${indexname}`);
  await fill();
  await client.query(`set maintenance_work_mem = '1GB'`);
  if (indexed) for (const { indexdef } of rows) await client.query(indexdef);
}

function insertDocuments(client: pg.Client, memories: Memory[]) {
  return client.query(
    `insert into memory_documents
       (id, user_id, category, source_ref, content, content_hash, content_bytes, created_at, updated_at)
     select id, (select id from users), category, project, text, encode(sha256(convert_to(text, 'UTF8')), 'hex'), octet_length(text), at, at
     from json_to_recordset($1) as memory (id uuid, category text, project text, text text, "daysOld" float8),
       lateral (select now() - "daysOld" * interval '1 day' as at) written`,
    [JSON.stringify(memories)],
  );
}

function insertChunks(client: pg.Client, memories: Memory[]) {
  const rows = memories.map((_, i) => `($${2 * i + 1}::uuid, $${2 * i + 2}::vector)`);
  return client.query(
    `insert into memory_chunks (document_id, seq, pos, content, embedding, tokens, bytes, created_at)
     select id, 0, 0, content, embedding, ceil(length(content) / 4.0), content_bytes, created_at
     from (values ${rows.join()}) as chunk (id, embedding) join memory_documents using (id)`,
    memories.flatMap((memory) => [memory.id, binary(memory.vector())]),
  );
}

/** pgvector's wire format: the width, two unused bytes, then big-endian floats. */
function binary(vector: Float32Array): Buffer {
  const buffer = Buffer.alloc(4 + vector.byteLength);
  buffer.writeUInt16BE(vector.length);
  for (let i = 0; i < vector.length; i++) buffer.writeFloatBE(vector[i], 4 + 4 * i);
  return buffer;
}
