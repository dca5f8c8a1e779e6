// What a campaign can hurt. Each is read as its application would read it, never through cems.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { JOB_NAMES } from '../../src/jobs/catalog.ts';
import { withRig } from '../bench/rig.ts';
import { type Site, type SourceName, withSource } from '../bench/sources.ts';
import type { Workload } from '../bench/workload/workload.ts';
import { type WatchWrites, writesToFile, writesToTable } from './watch-writes.ts';

export interface Contents {
  /** Of the live memories, sorted. */
  texts: string[];
  /** All that an undo must give back. */
  exact: unknown;
  /** What no job may touch. */
  frame?: unknown;
  /** An undo gives these back too, unless they are another model's by then. */
  vectors?: unknown;
}

export interface Target {
  /** Those that change it. */
  jobs: readonly string[];
  with<T>(workload: Workload, options: { disk?: string }, use: (site: Site) => Promise<T>): Promise<T>;
  /** Throws if the application would find it damaged. */
  read(site: Site): Promise<Contents>;
  writes(site: Site): WatchWrites;
  strayFiles?(site: Site): string[];
}

const cemsTables: Target = {
  jobs: JOB_NAMES,
  with: withRig,
  read: ({ store }) =>
    store.use(async (client) => {
      const { rows } = await client.query(
        'select id, content, tags from memory_documents where deleted_at is null order by id',
      );
      return { texts: rows.map(({ content }) => content).sort(), exact: rows };
    }),
  writes: ({ store }) => writesToTable(store, 'memory_documents'),
};

const DAMAGED_IN_MEM0 = `
  select id from mem0 where vector is null or payload->>'hash' is distinct from md5(payload->>'data')
  union all
  select id from mem0_entities, jsonb_array_elements_text(payload->'linked_memory_ids') link
  where link::uuid not in (select id from mem0)`;

const mem0: Target = {
  jobs: JOB_NAMES,
  with: (...given) => withSource('mem0', ...given),
  read: ({ store }) =>
    store.use(async (client) => {
      const rowsOf = async (sql: string) => (await client.query(sql)).rows;
      const both = '(table mem0 union all table mem0_entities) both_tables order by 1, 2';
      assert.deepEqual(await rowsOf(DAMAGED_IN_MEM0), [], 'a wrong hash, no vector or a dangling link');
      return {
        texts: (await rowsOf(`select payload->>'data' as text from mem0`)).map(({ text }) => text).sort(),
        exact: await rowsOf(`select id, payload::text from ${both}`),
        vectors: await rowsOf(`select id, md5(vector_send(vector)) from ${both}`),
      };
    }),
  writes: ({ store }) => writesToTable(store, 'mem0'),
};

const file = (name: SourceName, parse: (lines: string[]) => { texts: string[]; frame: unknown }): Target => ({
  jobs: ['consolidation', 'reconcile'],
  with: (...given) => withSource(name, ...given),
  async read({ path }) {
    const bytes = readFileSync(path);
    const { texts, frame } = parse(bytes.toString().split('\n'));
    return { texts: texts.sort(), frame, exact: bytes.toString('latin1') };
  },
  writes: ({ path }) => writesToFile(path),
  strayFiles: ({ path }) => readdirSync(dirname(path)).filter((name) => name !== basename(path)),
});

const markdown = file('markdown', (lines) => ({
  texts: lines.flatMap((line) => /^- (.*)/.exec(line)?.[1] ?? []),
  frame: lines.filter((line) => !line.startsWith('- ')),
}));

const jsonl = file('jsonl', (lines) => {
  const records = lines.filter(Boolean).map((line) => JSON.parse(line));
  return {
    texts: records.flatMap(({ observations = [] }) => observations),
    frame: records.map(({ observations: _, ...rest }) => rest),
  };
});

/** By the value of `--source`. Rounds take turns among several. */
export const TARGETS: Record<string, Record<string, Target>> = {
  cems: { 'CEMS tables': cemsTables },
  mem0: { mem0 },
  file: { Markdown: markdown, JSONL: jsonl },
};
