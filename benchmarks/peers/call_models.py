"""Sends the benchmark's prompts with one peer: `call_models.py PEER URL FILE`. Runs in the peer's own environment."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Literal

from pydantic import create_model

peer, url, file = sys.argv[1:]
job = json.loads(Path(file).read_text())
PROMPTS, AT_ONCE, MODEL = job["prompts"], job["at_once"], "gpt-4o-mini"  # a name that every peer knows
fields = job["schema"]["properties"]
Reply = create_model("Reply", **{n: Literal[*f["enum"]] if "enum" in f else str for n, f in fields.items()})


def openai_parse():
    import openai

    async def main():
        client = openai.AsyncOpenAI(base_url=url, api_key="none", http_client=openai.DefaultAioHttpClient())
        waiting, replies = iter(PROMPTS), []

        async def worker():
            for prompt in waiting:
                messages = [{"role": "user", "content": prompt}]
                reply = await client.chat.completions.parse(model=MODEL, messages=messages, response_format=Reply)
                replies.append(reply.choices[0].message.parsed)

        async with client:
            await asyncio.gather(*(worker() for _ in range(AT_ONCE)))
        return replies

    return asyncio.run(main())


def curator():
    from bespokelabs import curator
    from bespokelabs.curator.request_processor.online import openai_online_request_processor as online

    online.OpenAIOnlineRequestProcessor.check_structured_output_support = lambda self: True

    class Classifier(curator.LLM):
        response_format = Reply

        def prompt(self, row):
            return row["text"]

        def parse(self, row, response):
            return response.model_dump()

    limits = {"max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**11, "max_concurrent_requests": AT_ONCE}
    llm = Classifier(MODEL, backend="openai", backend_params={"base_url": url, "api_key": "none", **limits})
    return llm([{"text": prompt} for prompt in PROMPTS]).dataset


def distilabel():
    """Plain text, which is its fastest way."""
    from distilabel.models import OpenAILLM
    from distilabel.pipeline import Pipeline
    from distilabel.steps import LoadDataFromDicts
    from distilabel.steps.tasks import TextGeneration

    with Pipeline("benchmark", cache_dir="cache") as pipeline:
        rows = LoadDataFromDicts(data=[{"instruction": prompt} for prompt in PROMPTS], batch_size=AT_ONCE)
        rows >> TextGeneration(llm=OpenAILLM(model=MODEL, base_url=url, api_key="none"), input_batch_size=AT_ONCE)
    return [text for text in pipeline.run(use_cache=False)["default"]["train"]["generation"] if text]


if __name__ == "__main__":
    assert len({"openai": openai_parse, "curator": curator, "distilabel": distilabel}[peer]()) == len(PROMPTS)
