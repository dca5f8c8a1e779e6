/** The columns that Kysely's builder reads or writes. The migrations define the tables. */
export interface Tables {
  users: { id: string; username: string; is_active: boolean | null; api_key_hash: string; api_key_prefix: string };
  memory_documents: { id: string; user_id: string; content_hash: string; created_at: Date; deleted_at: Date | null };
  memory_chunks: { document_id: string };
  cems_store: { created_by_cems: boolean; vector_space: number; scrub_due: boolean };
  cems_runs: { id: string; job: string; user_id: string | undefined; dry_run: boolean; partial: boolean };
  cems_locks: { name: string; run_id: string };
  cems_checks: { memory_id: string; job: string; stamp: string | null; open: boolean };
  cems_holds: { memory_id: string; against: string; content_hash: string };
  cems_answers: { key: string; version: number; answer: unknown; failures: number };
  cems_fingerprints: { memory_id: string; content_hash: string; vector_space: number; wording: string; sketch: Buffer };
  cems_trust: { user_id: string; model: string; recent: boolean[]; ended_at: Date | null };
  cems_model_quirks: { model: string; quirks: object; learned_at: Date };
}
