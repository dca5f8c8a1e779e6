// Facts about the settings of a CEMS server, whose `.env` file cems can read as its own.

export const SERVER_DEFAULT_MODELS = { chat: 'qwen/qwen3-32b', embedding: 'openai/text-embedding-3-small' };

/** Without `CEMS_`. These belong to the server, its Compose files or its client, from 0.9.3 to 0.15.6. */
const SERVER_ONLY_NAMES = new Set(
  `ADMIN_KEY AGENTIC_MODEL AGENTIC_MODEL_PULL API_URL AUTO_UPDATE CREDENTIALS_FILE DEBUG_MODE DEDUP_MODEL
  DEFAULT_MAX_TOKENS DEFAULT_SCOPE DISTILLATION_MODEL DUPLICATE_SIMILARITY_THRESHOLD GRAPH_STORE HOT_ACCESS_THRESHOLD
  HYBRID_VECTOR_WEIGHT LLAMACPP_EMBED_PATH LLM_PROVIDER MAX_CANDIDATES_PER_QUERY MAX_DECOMPOSED_QUERIES MCP_PUBLIC_URL
  MCP_URL MODE PROJECT_BOOST_FACTOR PROJECT_PENALTY_FACTOR QDRANT_URL REFLECTION_MODEL RELEVANCE_THRESHOLD
  SCORE_GAP_RATIO SEARCH_MODE SERVER_HOST SERVER_PORT STORAGE_DIR SUMMARY_MODEL TEAM_ID USER_ID VERSION`.split(/\s+/),
);
const SERVER_ONLY_PREFIX = /^(ENABLE_|RETRIEVAL_|RRF_|STRONG_SIGNAL_|RERANKER_|LLAMACPP_RERANK|OPENROUTER_SITE_)/;

export function isServerOnlySetting(name: string): boolean {
  const suffix = name.replace(/^CEMS_/, '');
  return SERVER_ONLY_NAMES.has(suffix) || SERVER_ONLY_PREFIX.test(suffix);
}

/** Matches the values of `OPENROUTER_API_KEY` in the server's example files, such as `sk-or-your-key-here`. */
export const isPlaceholderKey = (key: string): boolean => /^sk-or-(v1-)?(your|\.{3}|x+$)/i.test(key);
