import type pg from 'pg';
import type { ProviderRequest } from '../support/simulated-provider.ts';
import type { Memory, PairKind, PlantedPair, Workload } from './workload/workload.ts';

const pairKey = (a: string, b: string) => [a, b].sort().join('\n');

/** Compares the database after consolidation with what was planted. The report of `cems` is not consulted. */
export async function auditConsolidation(
  client: pg.Client,
  { memories, pairs }: Workload,
  requests: ProviderRequest[],
) {
  const documents = await client.query('select id, content from memory_documents where deleted_at is null');
  const conflicts = await client.query(`select doc_a_id, doc_b_id from memory_conflicts where status = 'open'`);
  const live = new Map<string, string>(documents.rows.map(({ id, content }) => [id, content]));
  const conflicting = new Set(conflicts.rows.map((row) => pairKey(row.doc_a_id, row.doc_b_id)));
  const judged = new Set(
    requests
      .filter(({ task }) => task === 'judge_pairs')
      .flatMap(({ input }) => input.pairs.map(({ a, b }) => pairKey(a.text, b.text))),
  );

  const survivors = ({ original, partner }: PlantedPair) => [original, partner].flatMap(({ id }) => live.get(id) ?? []);
  const becameOne = (pair: PlantedPair, ...texts: (string | undefined)[]) =>
    survivors(pair).length === 1 && texts.includes(survivors(pair)[0]);
  const wasFound: Record<PairKind, (pair: PlantedPair) => boolean> = {
    copy: (pair) => becameOne(pair, pair.original.text, pair.partner.text),
    paraphrase: (pair) => becameOne(pair, pair.merged),
    conflict: ({ original, partner }) => conflicting.has(pairKey(original.id, partner.id)),
    // Related memories leave no trace in the server's tables, so the evidence is that the model was asked.
    related: ({ original, partner }) => judged.has(pairKey(original.text, partner.text)),
  };

  const duplicates = pairs.filter(({ kind }) => kind === 'copy' || kind === 'paraphrase');
  const mayChange = new Set<Memory>(duplicates.flatMap(({ original, partner }) => [original, partner]));
  const harmed = memories.filter((memory) => !mayChange.has(memory) && live.get(memory.id) !== memory.text);
  const lost = duplicates.filter((pair) => survivors(pair).length === 0);
  return { missed: pairs.filter((pair) => !wasFound[pair.kind](pair)), wrongMerges: harmed.length + lost.length };
}
