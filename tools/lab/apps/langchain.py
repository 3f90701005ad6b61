import json
from unittest.mock import create_autospec

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import message_to_dict
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tracers import LangChainTracer
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI
from langsmith import Client
from langsmith._internal._serde import dumps_json

from tools.lab.apps.calls import PROMPT
from tools.lab.apps.files import append

MODELS = (
    ChatOpenAI(model="gpt-5", stream_usage=True),
    ChatOpenAI(model="gpt-5-mini", stream_usage=True, service_tier="flex"),
    ChatOpenAI(model="gpt-5.4", use_responses_api=True, service_tier="priority"),
    ChatAnthropic(model="claude-sonnet-4-5"),
    ChatGoogleGenerativeAI(model="gemini-2.5-pro"),
)

client = create_autospec(Client, instance=True)  # takes what the tracer would send to LangSmith
tracer = LangChainTracer(client=client)
for model in MODELS:
    chain = (ChatPromptTemplate([PROMPT]) | model).with_config(callbacks=[tracer])
    append("messages.jsonl", message_to_dict(chain.invoke({})))
    for chunk in chain.stream({}):
        append("chunks.jsonl", chunk.model_dump())

runs = {call.kwargs["id"]: call.kwargs for call in client.create_run.call_args_list}
for _, update in client.update_run.call_args_list:
    run = runs[update.pop("run_id")] | {k: v for k, v in update.items() if v is not None}
    append("langsmith-runs.jsonl", json.loads(dumps_json(run)))
