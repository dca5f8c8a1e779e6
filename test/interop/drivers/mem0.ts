import { load, serve } from './serve.ts';

const { DATABASE_URL, CHAT_URL, EMBEDDING_URL, MODEL, WIDTH, OPENAI_API_KEY: apiKey } = process.env;
const memory = new (load('mem0ai/oss').Memory)({
  // Its chat model ignores OPENAI_BASE_URL.
  llm: { provider: 'openai', config: { apiKey, baseURL: CHAT_URL } },
  embedder: { provider: 'openai', config: { apiKey, baseURL: EMBEDDING_URL, model: MODEL, embeddingDims: +WIDTH } },
  vectorStore: {
    provider: 'pgvector',
    config: { connectionString: DATABASE_URL, embeddingModelDims: +WIDTH, hnsw: true },
  },
  disableHistory: true,
});
const SCORES = { keyword: 'bm25Score', entity: 'entityBoost' };
const plain = ({ results }) => results.map(({ id, memory: text }) => ({ id, text }));
const search = (user_id, query) => memory.search(query, { filters: { user_id }, explain: true });

await serve({
  add: async (userId, _text, said) => (await memory.add(said, { userId })).results[0]?.id,
  get: async (_owner, id) => (await memory.get(id))?.memory,
  list: async (user_id) => plain(await memory.getAll({ filters: { user_id }, topK: 10_000 })),
  search: async (owner, query) => plain(await search(owner, query)),
  found_by: async (owner, signal, query) =>
    (await search(owner, query)).results.flatMap(({ id, score_details }) =>
      score_details[SCORES[signal]] > 0 ? id : [],
    ),
  update: (_owner, id, text) => memory.update(id, text),
  delete: (_owner, id) => memory.delete(id),
  delete_all: (userId) => memory.deleteAll({ userId }),
  reset: () => memory.reset(),
});
