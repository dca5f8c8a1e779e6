import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect } from 'vitest';
import { callCems, jsonOf, scratchFolder, startCems } from '../support/cli.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { borrowStore } from '../support/test-store.ts';
import { dot, WIDTH } from '../support/vectors.ts';

export const SWEEP = ['maintenance', '--job', 'consolidation', '--full-sweep'];
export const embed = (text, model = EMBEDDING_MODEL, width = WIDTH) => bagOfWords(text, model, width);

/** Runs the tests beside each application. Each test starts with its tables empty, and with no mirror. */
export function describeSites(title, applications, defineTests) {
  describe(title, () => {
    const shared = {};
    beforeAll(async () => {
      Object.assign(shared, { provider: await startProvider({ width: WIDTH }), store: await borrowStore('own') });
    });
    afterAll(async () => {
      await shared.provider.close();
      await shared.store.handBack();
    });
    for (const application of applications) {
      describe(application.name, () => {
        const site = new (application.Site ?? Site)(application, shared);
        beforeEach(() => site.start());
        defineTests(site);
      });
    }
  });
}

/** A database that an application and cems share. */
export class Site {
  #written = 0;

  constructor(
    readonly application,
    readonly shared,
  ) {}

  get provider() {
    return this.shared.provider;
  }

  query(text, ...values) {
    return this.shared.store.query(text, ...values);
  }

  async start() {
    Object.assign(this.provider, {
      requests: [],
      intercept: undefined,
      embed: undefined,
      judge: undefined,
      merge: undefined,
    });
    for (const schema of await this.mirrors()) await this.query(`drop schema ${schema} cascade`);
    this.directory = scratchFolder();
    this.env = { ...this.shared.store.env, OPENAI_BASE_URL: this.provider.url, ...this.application.env };
    await this.reset();
    if (this.application.mapping) this.map(this.application.mapping);
  }

  map(mapping) {
    writeFileSync(join(this.directory, 'mapping.json'), JSON.stringify(mapping));
    this.env.CEMS_SOURCE = `table:${join(this.directory, 'mapping.json')}`;
  }

  async mirrors() {
    return (await this.query(`select nspname from pg_namespace where nspname like 'cems\\_%'`)).map(
      (row) => row.nspname,
    );
  }

  async tables() {
    const rows = await this.query(
      `select quote_ident(tablename) as name from pg_tables
       where schemaname = 'public' and tablename !~ '^(cems_|memory_|users$|teams$)' order by 1`,
    );
    return rows.map(({ name }) => name);
  }

  // The application

  /** Without `cascade`, as mem0 does it: anything of cems's that depended on a table would make this fail. */
  async drop() {
    const tables = await this.tables();
    if (tables.length > 0) await this.query(`drop table ${tables}`);
  }

  async reset() {
    await this.drop();
    for (const statement of this.application.ddl) await this.query(statement);
  }

  /** Within a day, the order of writing holds. */
  async add(text, { id = this.#nextId(), owner = 'ada', days = 1, ...options } = {}) {
    const memory = { id, text, owner, date: new Date(Date.now() - days * 86_400_000 + this.#written++), ...options };
    await this.#write(memory, (table, columns) => `insert into ${table} (${columns}) select ${columns} from given`);
    return memory;
  }

  /** In order, since of two undated memories the one with the lower id survives. */
  #nextId() {
    return this.#written.toString(16).padStart(8, '0') + randomUUID().slice(8);
  }

  async addAll(texts, options?) {
    const memories = [];
    for (const text of texts) memories.push(await this.add(text, options));
    return memories;
  }

  /** Writes the whole row, as it would be with this text. */
  edit(memory, text) {
    const { key } = this.application;
    return this.#write(
      { ...memory, text },
      (table, columns) =>
        `update ${table} t set (${columns}) = (select ${columns} from given) where t.${key}::text = '${memory.id}'`,
    );
  }

  async #write(memory, statement) {
    for (const [table, row] of Object.entries(this.application.rows(memory))) {
      const known = await this.query('select attname from pg_attribute where attrelid = $1::regclass', table);
      const columns = Object.keys(row).flatMap((name) =>
        known.some(({ attname }) => attname === name) ? `"${name}"` : [],
      );
      const json = JSON.stringify(row, (_, value) =>
        value?.embed ? JSON.stringify(this.vectorOf(value.embed)) : value,
      );
      await this.query(
        `with given as (select * from json_populate_record(null::${table}, $1)) ${statement(table, columns)}`,
        json,
      );
    }
    if (this.application.afterWrite) await this.query(this.application.afterWrite, memory.id);
  }

  vectorOf(input) {
    return this.provider.embed?.(input, EMBEDDING_MODEL) ?? embed(input);
  }

  remove(...memories) {
    const { table, key } = this.application;
    return this.query(
      `delete from ${table} where ${key}::text = any($1)`,
      memories.map(({ id }) => id),
    );
  }

  rows() {
    return this.query(this.application.select);
  }

  async texts() {
    return (await this.rows()).map(({ text }) => text).sort();
  }

  /** Every byte of the application's tables. */
  async dump() {
    const dump = {};
    for (const table of await this.tables())
      dump[table] = (await this.query(`select t::text from ${table} t order by 1`)).map(({ t }) => t);
    return dump;
  }

  /** Each row has the vector, hash and keywords that the application would have given its text. */
  async expectSound() {
    for (const row of await this.rows()) {
      expect(row.sound, row.text).toBe(true);
      const [stored, right] = [JSON.parse(row.vector), this.vectorOf(this.application.input(row))];
      expect(dot(stored, right) / dot(right, right), row.text).toBeCloseTo(1, 4);
    }
  }

  // The operator

  async cems(args, env = {}) {
    await this.shared.store.lend();
    return callCems(args, { env: { ...this.env, ...env }, cwd: this.directory });
  }

  async json(args, env?) {
    return jsonOf(await this.cems([...args, '--json'], env));
  }

  sweep(env?) {
    return this.json(SWEEP, env);
  }

  async startCems(args) {
    await this.shared.store.close();
    return startCems(args, { env: this.env });
  }

  async inMirror(statement) {
    const [schema] = await this.mirrors();
    return this.query(statement.replaceAll('mirror.', `${schema}.`));
  }

  /** The tables of the mirror that hold this text. */
  async tablesHolding(text) {
    const tables = await this.query(
      `select schemaname || '.' || tablename as name from pg_tables where schemaname like 'cems\\_%'`,
    );
    const holding = tables.map(({ name }) => `select '${name}' as name from ${name} t where strpos(t::text, $1) > 0`);
    return (await this.query(holding.join(' union '), text)).map(({ name }) => name.replace(/.*\./, ''));
  }

  async passDays(days) {
    const columns = await this.query(
      `select table_schema || '.' || table_name as name, column_name from information_schema.columns
       where table_schema like 'cems\\_%' and data_type like 'timestamp%'`,
    );
    const updates = columns.map(
      ({ name, column_name: column }) => `update ${name} set ${column} = ${column} - interval '${days} days';`,
    );
    await this.query(`do $$ begin set local session_replication_role = replica; ${updates.join(' ')} end $$`);
  }

  asked(task?) {
    return this.provider.requests.filter((request) => (task ? request.task === task : request.task !== 'embeddings'));
  }
}
