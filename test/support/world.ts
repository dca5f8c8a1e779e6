import { createHash, randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { undoRun } from '../../src/review/undo-run.ts';
import { callCems, startCems } from './cli.ts';
import { serverUrl } from './database.ts';
import { isDecoy } from './decoys.ts';
import { EMBEDDING_MODEL, providerEnv, settingsFrom } from './settings.ts';
import { startProvider } from './simulated-provider.ts';
import { borrowStore } from './test-store.ts';
import { randomVector, vectorNear, WIDTH } from './vectors.ts';

const SHAPES = {
  own: 'a store made by cems',
  server: "a CEMS 0.9.3 server's database",
  latest: "a new CEMS 0.15.6 server's database",
  upgraded: 'a database upgraded to CEMS 0.15.6',
  older: "an older server's database",
};

/** The shapes with long texts, relations and entity pages, and without teams. */
export const LATEST_SERVER_SHAPES = ['latest', 'upgraded'];

/** A server's database is never an embedded one, so most tests are repeated on each server shape only on PostgreSQL. */
export const SERVER_SHAPES = serverUrl ? ['server', ...LATEST_SERVER_SHAPES] : ['server'];
const USUAL_SHAPES = serverUrl ? ['own', ...SERVER_SHAPES] : ['own'];

/** Runs the tests once for each shape of database. Each starts with an empty store, and must leave a sound one. */
export function describeStores(title, defineTests, shapes = USUAL_SHAPES) {
  for (const shape of shapes) {
    describe(`${title}, on ${SHAPES[shape]}`, () => {
      const world = new World(shape);
      beforeAll(() => world.start());
      beforeEach(() => world.reset());
      afterEach(() => world.expectSound());
      afterAll(() => world.stop());
      defineTests(world);
    });
  }
}

/** For tests of what differs between a store made by cems and a server's. */
export const describeBothShapes = (title, defineTests) => describeStores(title, defineTests, ['own', ...SERVER_SHAPES]);

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);
const contentOf = (text) => ({ content: text, content_hash: sha256(text), content_bytes: Buffer.byteLength(text) });

function memoryOf(text, { id = randomUUID(), near, cosine = 0.99, vector }) {
  return { id, text, vector: vector ?? (near ? vectorNear(near.vector, cosine, text) : randomVector(text)) };
}

const CHUNK_COLUMNS = 'document_id, seq, pos, content, embedding, created_at';
const INSERT_CHUNKS = `insert into memory_chunks (${CHUNK_COLUMNS})
  select ${CHUNK_COLUMNS} from json_populate_recordset(null::memory_chunks, $1)`;

/** A database and a provider, seen from outside cems: by the agent that writes memories, and by the operator. */
class World {
  store;
  provider;
  /** The embedding model's answer for each seeded text. */
  vectors = new Map();
  #seeded = 0;

  constructor(readonly shape) {}

  async start() {
    this.provider = await startProvider({ width: WIDTH });
    this.store = await borrowStore(this.shape);
  }

  async reset() {
    await this.store.reset();
    this.vectors.clear();
    this.heal();
    this.provider.embed = (text, model) => (model === EMBEDDING_MODEL ? this.vectors.get(text) : undefined);
    this.provider.judge = this.provider.merge = this.provider.condense = this.provider.check = undefined;
    this.provider.credulous = false;
  }

  async stop() {
    await this.provider.close();
    await this.store.handBack();
  }

  /** Ends any injected fault, and starts counting requests afresh. */
  heal() {
    this.provider.intercept = undefined;
    this.provider.requests = [];
  }

  get env() {
    return { ...this.store.env, ...providerEnv(this.provider) };
  }

  get hasTeams() {
    return !LATEST_SERVER_SHAPES.includes(this.shape);
  }

  query(text, ...values) {
    return this.store.query(text, ...values);
  }

  // The agent

  /** A new user's memories count as imported today, so that the user is not away however old they are. */
  async user(name) {
    const [{ id }] = await this.query(
      `with named as (
         insert into users (id, username, api_key_hash, api_key_prefix, created_at, last_active, is_active, is_admin, settings)
         values (gen_random_uuid(), $1, '', $2, now(), now(), true, false, '{}')
         on conflict (username) do update set is_admin = false returning id, xmax = 0 as new),
       imported as (insert into cems_last_imports select id, now() from named where new)
       select id from named`,
      name,
      randomUUID().slice(0, 16),
    );
    return id;
  }

  /** Leaves the memories' own times as the only sign of their users. */
  forgetImports() {
    return this.query('delete from cems_last_imports');
  }

  /** Every user is active today. */
  async stayActive() {
    await this.query(
      'insert into cems_last_imports select id, now() from users on conflict (user_id) do update set at = now()',
    );
  }

  /** Creates these teams, and returns the columns of a memory in each. Returns none if the store has no teams. */
  async createTeamScopes(names) {
    if (!this.hasTeams) return [];
    const teams = await this.query(
      `insert into teams (name, company_id) select unnest($1::text[]), 'firm' returning id`,
      names,
    );
    return teams.map(({ id }) => ({ scope: 'team', team_id: id }));
  }

  /**
   * Writes a memory. Its vector is `vector`, or at `cosine` to the memory `near`, or far from all others. It is `days`
   * old, and within a day the order of writing holds. `chunks` splits it. Any other option is a document column.
   */
  async add(text, options = {}) {
    return (await this.addAll([text], options))[0];
  }

  /** In one statement, in order, and with the same options. */
  addAll(texts, options = {}) {
    return this.#write(
      texts.map((text) => memoryOf(text, options)),
      options,
    );
  }

  /** Two memories at the given cosine, with the same options. */
  async pair(first, second, cosine, options = {}) {
    return (await this.pairs(1, () => [first, second], cosine, options))[0];
  }

  /** Pairs that are far from one another, from a function of their number. */
  async pairs(count, texts, cosine, options = {}) {
    const pairs = Array.from({ length: count }, (_, i) => {
      const [first, second] = texts(i + 1);
      const a = memoryOf(first, options);
      return [a, memoryOf(second, { ...options, near: a, cosine })];
    });
    await this.#write(pairs.flat(), options);
    return pairs;
  }

  async #write(memories, { user = 'ada', days = 1, project, near, cosine, vector, chunks: parts, ...columns }) {
    if (memories.length === 0) return memories;
    const [user_id, start] = [await this.user(user), daysAgo(days).getTime()];
    const [documents, chunks] = [[], []];
    for (const { id, text, vector } of memories) {
      const written = new Date(start + this.#seeded++);
      const defaults = {
        scope: 'personal',
        category: 'general',
        source_ref: project,
        created_at: written,
        updated_at: written,
      };
      documents.push({ id, user_id, ...defaults, ...contentOf(text), ...columns });
      chunks.push(...this.#chunksOf(id, text, parts ?? [{ text, vector }], written));
    }
    const names = Object.keys(documents[0]);
    await this.query(
      `with documents as (
         insert into memory_documents (${names}) select ${names} from json_populate_recordset(null::memory_documents, $2))
       ${INSERT_CHUNKS}`,
      ...[chunks, documents].map((rows) => JSON.stringify(rows)),
    );
    return memories;
  }

  async edit({ id }, text, vector = randomVector(text)) {
    // A newer server clears the long text and sets the date itself.
    await this.#rewrite(id, text, vector, this.hasTeams ? {} : { content_detailed: null, updated_at: new Date() });
  }

  /** As a newer server's distillation does. `detailedText` differs from the current text if it has condensed that too. */
  async distil({ id }, shortText, { vector = randomVector(shortText), detailedText } = {}) {
    const content_detailed = detailedText ?? (await this.row({ id })).content;
    await this.#rewrite(id, shortText, vector, { content_detailed });
  }

  /** Links two memories in both directions. */
  async relate(a, b, type = 'similar') {
    await this.query(
      'insert into memory_relations (source_id, target_id, relation_type, similarity) values ($1, $2, $3, 0.8), ($2, $1, $3, 0.8)',
      ...[a.id, b.id, type],
    );
  }

  async #rewrite(id, text, vector, columns) {
    await this.update({ id }, { ...contentOf(text), ...columns });
    await this.query('delete from memory_chunks where document_id = $1', id);
    await this.query(INSERT_CHUNKS, JSON.stringify(this.#chunksOf(id, text, [{ text, vector }], new Date())));
  }

  async update({ id }, columns) {
    const assignments = Object.keys(columns).map((column, i) => `${column} = $${i + 2}`);
    await this.query(`update memory_documents set ${assignments} where id = $1`, id, ...Object.values(columns));
  }

  async destroy({ id }) {
    await this.query('delete from memory_documents where id = $1', id);
  }

  #chunksOf(document_id, whole, chunks, created_at) {
    return chunks.map(({ text, vector }, seq) => {
      this.vectors.set(text, vector);
      return {
        document_id,
        seq,
        pos: whole.indexOf(text),
        content: text,
        embedding: JSON.stringify(vector),
        created_at,
      };
    });
  }

  /** Lets time pass, by moving every time in the database back. Triggers are off, so that `updated_at` moves too. */
  async passDays(days) {
    const columns = await this.query(
      `select table_name, column_name from information_schema.columns join pg_tables on tablename = table_name
       where table_schema = 'public' and data_type like 'timestamp%'`,
    );
    const updates = columns.map(
      ({ table_name, column_name }) =>
        `update ${table_name} set ${column_name} = ${column_name} - interval '${days} days';`,
    );
    await this.query(`do $$ begin set local session_replication_role = replica; ${updates.join(' ')} end $$`);
  }

  // The operator

  /** What the functions of src/ take. Setting a variable to `undefined` removes it. */
  async context(env = {}) {
    const variables = Object.entries({ ...this.env, ...env }).filter(([, value]) => value !== undefined);
    return { settings: settingsFrom(Object.fromEntries(variables)), store: await this.store.open() };
  }

  async consolidate({ env, signal, ...options } = {}) {
    return maintain(await this.context(env), JOBS, { job: 'consolidation', ...options }, { signal });
  }

  async undo({ run_id }, env = {}) {
    return undoRun(await this.context(env), run_id);
  }

  /** An embedded store admits one process, so this one lets go of it first. The next query takes it back. */
  async startCems(args, { env, ...options } = {}) {
    await this.store.close();
    return startCems(args, { env: { ...this.env, ...env }, ...options });
  }

  async runCems(args, options?) {
    return (await this.startCems(args, options)).finished;
  }

  /** As `runCems`, but many times quicker: in this process, unless the command has input to read. */
  async cems(args, { env, ...options } = {}) {
    if (options.input) return this.runCems(args, { env, ...options });
    await this.store.lend();
    return callCems(args, { env: { ...this.env, ...env }, ...options });
  }

  // What can be seen afterwards

  /** The document's row, retired or not; undefined once it is destroyed. */
  async row({ id }) {
    return (await this.query('select * from memory_documents where id = $1', id))[0];
  }

  live() {
    return this.query('select * from memory_documents where deleted_at is null order by created_at, id');
  }

  /** Oldest first. */
  async texts() {
    return (await this.live()).map((row) => row.content);
  }

  conflicts(status = 'open') {
    return this.query('select * from memory_conflicts where status = $1', status);
  }

  /** Every memory, chunk and conflict, to show that nothing at all changed. */
  snapshot() {
    return this.store.dump('memory\\_%');
  }

  /** The tables of cems that hold this text. */
  async tablesHolding(text) {
    const tables = Object.entries(await this.store.dump('cems\\_%'));
    const hex = Buffer.from(text).toString('hex');
    return tables.filter(([, rows]) => rows.includes(text) || rows.includes(hex)).map(([name]) => name);
  }

  /** The chat requests so far, or those of one task. */
  asked(task?) {
    return this.provider.requests.filter((request) => (task ? request.task === task : request.task !== 'embeddings'));
  }

  /** The texts of each pair that was sent to be judged. */
  judged() {
    return this.asked('judge_pairs').flatMap(({ input }) => input.pairs.map(({ a, b }) => [a.text, b.text]));
  }

  /** Each real claim that was put to the second question. */
  claims() {
    return this.asked('check_claims').flatMap(({ input }) => input.claims.filter((claim) => !isDecoy(claim)));
  }

  /** Every memory, retired ones included, has the right hash and size, and chunks that spell out its text. */
  async expectSound() {
    const documents = await this.query(
      `select doc.*, (select json_agg(json_build_object('seq', seq, 'pos', pos, 'text', content) order by seq)
                      from memory_chunks where document_id = doc.id) as chunks
       from memory_documents doc`,
    );
    for (const { content, content_hash, content_bytes, chunks } of documents) {
      expect([content_hash, content_bytes], content).toEqual([sha256(content), Buffer.byteLength(content)]);
      expect(
        chunks?.map(({ seq }) => seq),
        content,
      ).toEqual((chunks ?? [0]).map((_, i) => i));
      const spelled = chunks.reduce((before, { pos, text }) => Array.from(before).slice(0, pos).join('') + text, '');
      expect(spelled).toBe(content);
    }
  }
}
