/** A remembered answer belongs to its model, so these stay as they were when the fixtures were made. */
export const MODELS = {
  CEMS_LLM_MODEL: 'gpt-4o-mini',
  CEMS_EMBEDDING_MODEL: 'text-embedding-3-small',
  CEMS_EMBEDDING_DIMENSION: '256',
};

/** What an undo must give back. */
export const LIVE_STATE = `
  select (select json_agg(d order by id) from (
      select id, content, content_hash, category, source_ref, shown_count, relevant_count, noise_count,
        extract(epoch from last_shown_at) as last_shown, array(select unnest(tags) collate "C" order by 1) as tags,
        (select md5(string_agg(concat(seq, pos, content, vector_send(embedding)), '' order by seq))
          from memory_chunks where document_id = memory_documents.id) as chunks
      from memory_documents where deleted_at is null) d) as memories,
    array(select concat(doc_a_id, ' ', doc_b_id) from memory_conflicts where status = 'open' order by doc_a_id) as conflicts`;

/** The text of a memory that the release purged. */
export const PURGED = 'The alarm code of the studio was zq7xv9kkw.';

/** Enough for a reflection on one project. */
export const OBSERVATIONS = [
  'Checkout fails without cookies.',
  'Thumbnails load slowly.',
  'Search ignores accents.',
  'Coupons expire at midnight.',
  'Refunds take a week.',
  'Stock counts lag behind.',
  'Receipts lack a logo.',
  'Reviews need approval.',
  'Gift wrap costs extra.',
  'Newsletters bounce often.',
];
