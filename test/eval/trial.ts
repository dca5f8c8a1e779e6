import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { maintain } from '../../src/engine/maintain.ts';
import { withStore } from '../../src/engine/open.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import type { Settings } from '../../src/settings/load-settings.ts';
import { type Context, query, type Store } from '../../src/store/db/store.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { createStore } from '../bench/store.ts';
import { jsonLines } from '../support/files.ts';
import type { LabelledPair } from './labelled-pairs.ts';

export interface Trial {
  /** Consolidates with these chat providers, and gives the report. */
  consolidate(chat: Settings['chat'], check: Settings['check']): ReturnType<typeof maintain>;
  /** What has become of each pair so far, read from the memories themselves. */
  outcomes(): Promise<Outcome[]>;
}

export type Outcome = LabelledPair & { cosine: number; live: string[]; conflict: boolean; parked: string | null };

/** Imports records into a scratch store, embedded by the configured model. */
export async function withScratchStore(
  records: object[],
  configured: Settings,
  use: (context: Context) => Promise<void>,
) {
  const folder = mkdtempSync(join(tmpdir(), 'cems-eval-'));
  const scratch = await createStore(folder);
  const settings = { ...configured, CEMS_DATABASE_URL: undefined, ...scratch.env };
  try {
    await withStore(settings, { create: true }, async (store) => {
      const file = await checkFile(Readable.from([Buffer.from(jsonLines(records))]));
      await importMemories({ settings, store }, file).finally(file.close);
      await use({ settings, store });
    });
  } finally {
    await scratch.drop();
    rmSync(folder, { recursive: true });
  }
}

/** Puts each pair in a project of its own. */
export const withTrial = (pairs: LabelledPair[], configured: Settings, use: (trial: Trial) => Promise<void>) =>
  withScratchStore([...recordsOf(pairs)], configured, async ({ settings, store }) => {
    const cosines = await byPair(store, pairs);
    await use({
      consolidate: (chat, check) =>
        maintain({ settings: { ...settings, chat, check }, store }, JOBS, { job: 'consolidation', fullSweep: true }),
      outcomes: async () =>
        (await byPair(store, pairs)).map((row, index) => ({ ...row, cosine: cosines[index].cosine })),
    });
  });

/** A user can hold a text only once, so pairs that share one go to different users. */
function* recordsOf(pairs: LabelledPair[]) {
  const lastUser = new Map<string, number>();
  for (const [index, { a, b }] of pairs.entries()) {
    const user = Math.max(lastUser.get(a) ?? 0, lastUser.get(b) ?? 0) + 1;
    for (const [day, content] of [a, b].entries()) {
      lastUser.set(content, user);
      yield { content, user, source_ref: index, created_at: `2026-01-0${day + 1}` };
    }
  }
}

async function byPair(store: Store, pairs: LabelledPair[]): Promise<Outcome[]> {
  const rows = await query(store)<Outcome>`
    select array_agg(d.content) filter (where deleted_at is null) as live,
      1 - ((array_agg(embedding))[1] <=> (array_agg(embedding))[2]) as cosine,
      bool_or(d.id in (select doc_a_id from memory_conflicts)) as conflict,
      max(parked_because) as parked
    from memory_documents d join memory_chunks c on c.document_id = d.id and seq = 0
    left join cems_waiting_pairs on a_id = d.id group by source_ref order by source_ref::int`;
  return pairs.map((pair, index) => ({ ...pair, ...rows[index] }));
}
