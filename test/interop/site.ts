import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createOnServer } from '../support/database.ts';
import type { Client } from './clients.ts';
import { startDriver } from './driver.ts';
import { FIRST_MODEL, startExtractor, startModels } from './models.ts';
import { TOPIC, unrelated } from './stories.ts';

const BIN = fileURLToPath(new URL('../../bin/cems.js', import.meta.url));

export type Memory = { id: string; owner: string; text: string };

/** A database that a real client and cems share. */
export class Site {
  directory = mkdtempSync(join(tmpdir(), 'cems-interop-run-'));
  model = FIRST_MODEL;
  database;
  provider;
  extractor;
  driver;

  constructor(
    readonly client: Client,
    readonly installed,
  ) {}

  /** Why keywords and entities cannot be checked, if they cannot. */
  get withoutSpacy() {
    return this.client.needsSpacy && !this.installed.spacyModel
      ? "the client needs spaCy's English model for it"
      : undefined;
  }

  async open() {
    // An empty settings file here outranks the machine's own.
    mkdirSync(join(this.directory, '.config/cems'), { recursive: true });
    writeFileSync(join(this.directory, '.config/cems/env'), '');
    this.database = await createOnServer();
    this.provider = await startModels();
    this.extractor = await startExtractor();
    await this.restartClient();
  }

  async close() {
    await this.driver?.stop();
    this.extractor?.close();
    await this.provider?.close();
    await this.database?.drop();
    rmSync(this.directory, { recursive: true, force: true });
  }

  // The application

  async restartClient() {
    await this.driver?.stop();
    this.driver = startDriver(this.client.driver, this.installed, this.directory, {
      DATABASE_URL: this.database.env.CEMS_DATABASE_URL,
      CHAT_URL: this.extractor.url,
      EMBEDDING_URL: this.provider.url,
      MODEL: this.model.name,
      WIDTH: `${this.model.width}`,
    });
  }

  /** `said` is the conversation, for a client that has a model extract its memories. */
  async add(owner: string, text: string, said = text): Promise<Memory> {
    this.extractor.fact = text;
    const id = await this.driver.call('add', owner, text, said);
    assert.ok(id, `The client did not store "${text}".`);
    return { id, owner, text };
  }

  /** mem0 refuses a copy only of the ten memories nearest to the conversation, so these come up in one on another topic. */
  async tell(owner: string, story) {
    const told = { others: [] as Memory[], halves: [] as Memory[], copies: [] as Memory[] };
    while (told.others.length < 10) told.others.push(await this.add(owner, unrelated()));
    for (const { text } of story.halves) told.halves.push(await this.add(owner, text));
    while (told.copies.length < 3) told.copies.push(await this.add(owner, story.copy, TOPIC));
    return told;
  }

  get({ owner, id }: Memory): Promise<string | null> {
    return this.driver.call('get', owner, id);
  }

  /** Those that the client can still get, with the texts that it gets. */
  async remaining(memories: Memory[]) {
    const found: Memory[] = [];
    for (const memory of memories) {
      const text = await this.get(memory);
      if (text !== null) found.push({ ...memory, text });
    }
    return found;
  }

  async expectFirst(query: string, { owner, id, text }: Memory) {
    const [first] = await this.driver.call('search', owner, query);
    assert.deepEqual({ id: first?.id, text: first?.text }, { id, text });
  }

  /** The client writes the same text for another owner, and the two rows are compared. */
  async expectClientsVector(memory: Memory) {
    const twin = await this.add('twin', memory.text);
    const [{ distance }] = await this.database.execute(
      `with rows as (${this.client.vectors}) select a.vector <-> b.vector as distance from rows a, rows b
       where a.id = '${memory.id}' and b.id = '${twin.id}'`,
    );
    await this.driver.call('delete', twin.owner, twin.id);
    assert.ok(distance !== null && distance < 1e-5, `The vectors are ${distance} apart.`);
  }

  // The operator

  async cems(...args: string[]) {
    const env = {
      ...this.database.env,
      ...this.client.env,
      HOME: this.directory,
      OPENAI_BASE_URL: this.provider.url,
      CEMS_DEDUP_LLM_THRESHOLD: '0.6',
      ...(this.model !== FIRST_MODEL && {
        CEMS_EMBEDDING_MODEL: this.model.name,
        CEMS_EMBEDDING_DIMENSION: `${this.model.width}`,
      }),
    };
    const options = { cwd: this.directory, env, timeout: 120_000 };
    return JSON.parse((await promisify(execFile)(process.execPath, [BIN, ...args, '--json'], options)).stdout);
  }

  sweep() {
    return this.cems('maintenance', '--job', 'consolidation', '--full-sweep');
  }
}
