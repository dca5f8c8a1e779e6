import sys
from os import environ as env

import spacy
from serve import serve

# mem0 downloads a missing model, but does without if spaCy itself is missing.
if not spacy.util.is_package("en_core_web_sm"):
    sys.modules["spacy"] = None
from mem0 import Memory

width = int(env["WIDTH"])
memory = Memory.from_config({
    "llm": {"provider": "openai", "config": {"openai_base_url": env["CHAT_URL"]}},
    "embedder": {"provider": "openai", "config": {"openai_base_url": env["EMBEDDING_URL"], "model": env["MODEL"], "embedding_dims": width}},
    "vector_store": {"provider": "pgvector", "config": {"connection_string": env["DATABASE_URL"], "embedding_model_dims": width}},
})
SCORES = {"keyword": "bm25_score", "entity": "entity_boost"}
plain = lambda found: [{"id": each["id"], "text": each["memory"]} for each in found]
search = lambda owner, query: memory.search(query, filters={"user_id": owner}, explain=True)["results"]

serve(
    add=lambda owner, text, said: next((each["id"] for each in memory.add(said, user_id=owner)["results"]), None),
    get=lambda owner, id: (memory.get(id) or {}).get("memory"),
    list=lambda owner: plain(memory.get_all(filters={"user_id": owner}, top_k=10_000)["results"]),
    search=lambda owner, query: plain(search(owner, query)),
    found_by=lambda owner, signal, query: [each["id"] for each in search(owner, query) if each["score_details"][SCORES[signal]] > 0],
    update=lambda owner, id, text: memory.update(id, text),
    delete=lambda owner, id: memory.delete(id),
    delete_all=lambda owner: memory.delete_all(user_id=owner),
    reset=memory.reset,
)
