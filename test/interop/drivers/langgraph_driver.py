import sys
from os import environ as env

from serve import serve
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.store.postgres import PostgresStore
from langmem import create_manage_memory_tool, create_memory_store_manager

# Checking the length would download a tokenizer.
embed = OpenAIEmbeddings(model=env["MODEL"], base_url=env["EMBEDDING_URL"], check_embedding_ctx_length=False)
chat = ChatOpenAI(model="extractor", base_url=env["CHAT_URL"])

with PostgresStore.from_conn_string(env["DATABASE_URL"], index={"dims": int(env["WIDTH"]), "embed": embed}) as store:
    store.setup()
    tool = lambda owner, **call: create_manage_memory_tool(("memories", owner), store=store).invoke(call)
    if sys.argv[1] == "tool":
        text_of = lambda item: item.value["content"]
        add = lambda owner, text, said: tool(owner, content=text).split()[-1]
        update = lambda owner, id, text: tool(owner, action="update", id=id, content=text)
    else:
        manager = lambda owner: create_memory_store_manager(chat, namespace=("memories", owner), store=store)
        text_of = lambda item: item.value["content"]["content"]
        add = lambda owner, text, said: manager(owner).invoke({"messages": [{"role": "user", "content": said}]})[0]["key"]
        update = lambda owner, id, text: store.put(("memories", owner), id, {"kind": "Memory", "content": {"content": text}})
    search = lambda owner, **how: [{"id": item.key, "text": text_of(item)} for item in store.search(("memories", owner), **how)]

    serve(
        add=add,
        get=lambda owner, id: (item := store.get(("memories", owner), id)) and text_of(item),
        list=lambda owner: search(owner, limit=10_000),
        search=lambda owner, query: search(owner, query=query),
        update=update,
        delete=lambda owner, id: tool(owner, action="delete", id=id),
    )
