import { randomUUID } from 'node:crypto';
import { load, serve } from './serve.ts';

const { DATABASE_URL, EMBEDDING_URL, MODEL, WIDTH } = process.env;
const { OpenAIEmbeddings } = load('@langchain/openai');
const { PostgresStore } = load('@langchain/langgraph-checkpoint-postgres/store');
const embed = new OpenAIEmbeddings({ model: MODEL, configuration: { baseURL: EMBEDDING_URL } });
const store = PostgresStore.fromConnString(DATABASE_URL, { index: { dims: +WIDTH, embed } });
await store.setup();

const plain = (items) => items.map(({ key, value }) => ({ id: key, text: value.content }));
// jsonb sorts these two keys the other way, and the vector depends on their order.
const put = (owner, id, content) => store.put(['memories', owner], id, { content, via: 'chat' }).then(() => id);

await serve({
  add: (owner, text) => put(owner, randomUUID(), text),
  get: async (owner, id) => (await store.get(['memories', owner], id))?.value.content,
  list: async (owner) => plain(await store.search(['memories', owner], { limit: 10_000 })),
  search: async (owner, query) => plain(await store.search(['memories', owner], { query })),
  update: put,
  delete: (owner, id) => store.delete(['memories', owner], id),
});
