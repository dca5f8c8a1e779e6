export interface Client {
  name: string;
  /** A file in drivers/, and its argument. */
  driver: string[];
  env: Record<string, string>;
  /** Gives `id` and `vector`. */
  vectors: string;
  /** What its search goes by, besides vectors. */
  signals?: ('keyword' | 'entity')[];
  needsSpacy?: boolean;
  switchesModel?: boolean;
  /** Without a call of its own for these, an application deletes one by one, and drops the tables. */
  lacks?: ('delete_all' | 'reset')[];
}

const mem0 = (table: string): Omit<Client, 'name' | 'driver'> => ({
  env: { CEMS_SOURCE: 'mem0' },
  vectors: `select id, vector from ${table}`,
  signals: ['keyword', 'entity'],
  switchesModel: true,
});
const langGraph: Omit<Client, 'name' | 'driver'> = {
  env: { CEMS_SOURCE: 'langgraph' },
  vectors: 'select key as id, embedding as vector from store_vectors',
  lacks: ['delete_all', 'reset'],
};
const langChain = (table: string, id: string): Omit<Client, 'name' | 'driver'> => ({
  env: { CEMS_SOURCE: 'langchain:notes', CEMS_SOURCE_OWNER: 'owner' },
  vectors: `select ${id} as id, embedding as vector from ${table}`,
  lacks: ['delete_all'],
});

export const CLIENTS: Client[] = [
  { name: 'mem0, Python', driver: ['mem0_driver.py'], ...mem0('mem0'), needsSpacy: true },
  { name: 'mem0, JavaScript', driver: ['mem0.ts'], ...mem0('memories') },
  { name: "LangGraph, Python, written by LangMem's tool", driver: ['langgraph_driver.py', 'tool'], ...langGraph },
  { name: "LangGraph, Python, written by LangMem's manager", driver: ['langgraph_driver.py', 'manager'], ...langGraph },
  { name: 'LangGraph, JavaScript', driver: ['langgraph.ts'], ...langGraph },
  {
    name: 'LangChain, Python, PGVector',
    driver: ['langchain_driver.py', 'collection'],
    ...langChain('langchain_pg_embedding', 'id'),
  },
  {
    name: 'LangChain, Python, PGVectorStore with hybrid search',
    driver: ['langchain_driver.py', 'table'],
    ...langChain('notes', 'langchain_id'),
    signals: ['keyword'],
  },
];
