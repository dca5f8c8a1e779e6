import sys
from os import environ as env

from serve import serve
from langchain_openai import OpenAIEmbeddings
from langchain_postgres import Column, PGEngine, PGVector, PGVectorStore
from langchain_postgres.v2.hybrid_search_config import HybridSearchConfig

# Checking the length would download a tokenizer.
embed = OpenAIEmbeddings(model=env["MODEL"], base_url=env["EMBEDDING_URL"], check_embedding_ctx_length=False)
url = "postgresql+psycopg://" + env["DATABASE_URL"].split("://", 1)[1]
# A new one for each search, since it keeps the first query that it is used for.
hybrid = lambda **how: {"hybrid_search_config": HybridSearchConfig(tsv_column="content_tsv", **how)}

if sys.argv[1] == "collection":
    store = PGVector(embed, connection=url, collection_name="notes")
    reset = lambda: (store.drop_tables(), store.create_tables_if_not_exists(), store.create_collection())
    hybrid = dict
else:
    engine = PGEngine.from_connection_string(url)
    reset = lambda: engine.init_vectorstore_table("notes", int(env["WIDTH"]), metadata_columns=[Column("owner", "text")], overwrite_existing=True, **hybrid())
    reset()
    store = PGVectorStore.create_sync(engine, embed, "notes", metadata_columns=["owner"], **hybrid())


def search(owner, query, **how):
    return [{"id": each.id, "text": each.page_content} for each in store.similarity_search(query, filter={"owner": owner}, **how)]


serve(
    add=lambda owner, text, said: store.add_texts([text], [{"owner": owner}])[0],
    get=lambda owner, id: next((each.page_content for each in store.get_by_ids([id])), None),
    list=lambda owner: search(owner, "anything", k=10_000, hybrid_search_config=None),
    search=lambda owner, query: search(owner, query, **hybrid()),
    found_by=lambda owner, signal, query: [each["id"] for each in search(owner, query, **hybrid(fusion_function=lambda dense, sparse, **_: sparse))],
    update=lambda owner, id, text: store.add_texts([text], [{"owner": owner}], ids=[id]),
    delete=lambda owner, id: store.delete([id]),
    reset=reset,
)
