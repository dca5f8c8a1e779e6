import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { jsonLines } from '../support/files.ts';
import { CEMS, type Rig, withRig } from './rig.ts';
import { seedLangChain, seedLangGraph, seedMem0, seedMem0Entities } from './seed.ts';
import { withServers } from './servers.ts';
import { oracle } from './workload/oracle.ts';
import { WIDTH } from './workload/vectors.ts';
import type { Memory, Workload } from './workload/workload.ts';

/** `path` is the source, if that is a file. It is alone in its folder. */
export type Site = Rig & { path?: string };

type Settings = Record<string, string>;

type Seeder = (rig: Rig, memories: Memory[], folder: string) => Promise<{ settings: Settings; path?: string }>;

const inTables =
  (settings: Settings, ...seeders: (typeof seedMem0)[]): Seeder =>
  async ({ store }, memories) => {
    for (const seed of seeders) await store.use((client) => seed(client, memories));
    return { settings };
  };

const inFile =
  (name: string, write: (projects: [string, string[]][]) => string): Seeder =>
  async (_, memories, folder) => {
    const path = join(folder, name);
    const projects = Map.groupBy(memories, ({ project }) => project);
    writeFileSync(path, write(Array.from(projects, ([project, own]) => [project, own.map(({ text }) => text)])));
    return { settings: { CEMS_SOURCE: `file:${path}` }, path };
  };

const SEEDERS = {
  mem0: inTables({ CEMS_SOURCE: 'mem0' }, seedMem0, seedMem0Entities),
  langgraph: inTables({ CEMS_SOURCE: 'langgraph' }, seedLangGraph),
  langchain: inTables({ CEMS_SOURCE: 'langchain:notes', CEMS_SOURCE_OWNER: 'user_id' }, seedLangChain),
  markdown: inFile('CLAUDE.md', (projects) =>
    [
      '---\ntitle: Règles\n---\n',
      ...projects.map(([project, texts]) => `## ${project}\n\n${texts.map((text) => `- ${text}\n`).join('')}`),
      '```sh\nnpm test\n```',
    ].join('\n'),
  ),
  jsonl: inFile('memory.jsonl', (projects) =>
    jsonLines([
      ...projects.map(([name, observations]) => ({ type: 'entity', name, entityType: 'project', observations })),
      { type: 'relation', from: projects[0][0], to: projects.at(-1)[0], relationType: 'calls' },
    ]),
  ),
};

export type SourceName = keyof typeof SEEDERS;

export const SOURCE_NAMES = Object.keys(SEEDERS) as SourceName[];

/** Like `withRig`, but the workload is in another application's tables or file. */
export function withSource<T>(
  name: SourceName,
  workload: Workload,
  options: { disk?: string },
  use: (site: Site) => Promise<T>,
) {
  return withRig(null, options, async (rig) => {
    Object.assign(rig.provider, { width: WIDTH, ...oracle(workload) });
    const folder = mkdtempSync(join(options.disk ?? tmpdir(), 'cems-source-'));
    try {
      const { settings, path } = await SEEDERS[name](rig, workload.memories, folder);
      return await use({ ...pointedAt(settings, rig), path });
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
}

function pointedAt(source: Settings, rig: Rig): Rig {
  const env = { ...rig.env, ...source };
  return {
    ...rig,
    env,
    start: (args, settings) => rig.start(args, { ...source, ...settings }),
    cems: (args, settings) => rig.cems(args, { ...source, ...settings }),
    serve: (use) => withServers([CEMS, '--config', devNull], env, use),
  };
}
