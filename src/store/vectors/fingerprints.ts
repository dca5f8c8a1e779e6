import { idsOf, slices } from '../../collections.ts';
import { anyOf, json, query, type Store } from '../db/store.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';

export interface Fingerprint {
  id: string;
  hash: string;
  /** Equal for texts of the same wording. */
  wording: string;
  sketch: Int32Array;
}

export async function readFingerprints({ db }: Store, ids: string[], space: number): Promise<Fingerprint[]> {
  const current = db
    .selectFrom('cems_fingerprints')
    .select(['memory_id as id', 'content_hash as hash', 'wording', 'sketch'])
    .where('vector_space', '=', space);
  const prints: Fingerprint[] = [];
  for (const page of slices(ids, 10_000)) {
    for (const row of await current.where('memory_id', '=', anyOf(page)).execute())
      prints.push({ ...row, sketch: new Int32Array(new Uint8Array(row.sketch).buffer) });
  }
  return prints;
}

export async function saveFingerprints(store: Store, fingerprints: Fingerprint[], space: number): Promise<void> {
  if (fingerprints.length === 0) return;
  const hex = (sketch: Int32Array) => Buffer.from(sketch.buffer).toString('hex');
  const rows = fingerprints.map(({ id, hash, wording, sketch }) => [id, hash, wording, hex(sketch)]);
  await query(store)`
    insert into cems_fingerprints
    select d.id, f->>1, ${space}, f->>2, decode(f->>3, 'hex')
    from jsonb_array_elements(${json(rows)}) f join memory_documents d on d.id = (f->>0)::uuid
    where ${buildOrderedLockCondition(idsOf(fingerprints))} order by d.id for key share of d
    on conflict (memory_id) do update set content_hash = excluded.content_hash, vector_space = excluded.vector_space,
      wording = excluded.wording, sketch = excluded.sketch`;
}
