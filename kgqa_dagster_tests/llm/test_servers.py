"""Faults, and the ways in which OpenAI-compatible servers differ."""

import json
import socket
import time

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.config.models import Model
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.dialect import Dialect
from kgqa_dagster.llm.prices import Rates
from kgqa_dagster.llm.replies import Failure, parse
from kgqa_dagster_tests.llm.calling import ECHO, Echo, ask, set_model, spent
from kgqa_dagster_tests.model_server import completion, error

SOON = {"retry-after-ms": "1"}
HI = '{"said": "hi"}'


@pytest.mark.parametrize(
    "body",
    [
        completion(f"<think>Is it {{this}}?</think>\n{HI}"),
        completion(f"Let me see {{}}.</think>{HI}"),
        completion(f"Here it is:\n```json\n{HI}\n```\nAnything {{else}}?"),
        completion(None, reasoning=HI),
        completion(HI, reasoning_content='{"said": "a thought"}'),
    ],
)
def test_the_reply_is_found_among_reasoning_and_prose(body):
    assert parse(json.dumps(body).encode(), Echo) == Echo(said="hi")


@given(st.text() | st.sampled_from(["{" * 5000, '{"said":' * 5000, '{"said": "\\ud83d"}', '{"said": 1}']))
def test_any_text_parses_or_is_a_failure(text):
    assert isinstance(parse(json.dumps(completion(text)).encode(), Echo), Echo | Failure)


@pytest.mark.parametrize(
    "response",
    [
        lambda: error(401, "Incorrect API key provided: sk-secret", code="invalid_api_key"),
        lambda: error(404, "The model does not exist", code="model_not_found"),
        lambda: error(429, "You exceeded your quota", type="insufficient_quota"),
        lambda: error(402, "No credit"),
        lambda: web.json_response([{"error": {"message": "Unknown name seed"}}], status=400),
    ],
)
def test_a_hopeless_setup_stops_after_one_request(folder, server, monkeypatch, response):
    monkeypatch.setenv("THE_KEY", "sk-secret")
    set_model(folder, api_key_env="THE_KEY")
    server.respond = lambda call: response()
    with pytest.raises(KgqaError, match="cannot be used") as raised:
        ask(folder, 100)
    assert len(server.calls) == 1
    assert "sk-secret" not in str(raised.value)


def test_no_file_or_output_holds_a_key_that_the_server_echoed(folder, server, monkeypatch):
    monkeypatch.setenv("THE_KEY", "sk-secret")
    set_model(folder, api_key_env="THE_KEY")
    echo = {"KGQ1X": 500, "KGQ2X": 413}
    server.respond = lambda call: next(
        (error(status, call.headers["Authorization"], SOON) for gene, status in echo.items() if gene in call.text), None
    )
    output = folder.kgqa("run", "--select", "classified_abstracts", exit_code=1).output
    details = str(folder.sql("SELECT detail FROM dropped"))
    assert details.count("Bearer [key]") == 2
    files = [path.read_bytes() for path in folder.root.rglob("*") if path.is_file()]
    assert not any(b"sk-secret" in content for content in [output.encode(), *files])


def test_a_missing_key_is_named_before_any_call(folder, server):
    set_model(folder, api_key_env="NO_SUCH_KEY")
    with pytest.raises(KgqaError, match="NO_SUCH_KEY"):
        ask(folder, 1)
    assert not server.calls


def test_the_openai_key_goes_to_no_other_server(folder, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    ask(folder, 1)
    assert "sk-secret" not in str(server.calls[0].headers)


def test_a_server_without_schemas_is_shown_the_schema(folder, server):
    def deepseek(call):
        if call.body["response_format"]["type"] == "json_schema":
            return error(400, "This response_format type is unavailable now")
        return None if "JSON" in call.text else error(400, "The prompt must contain the word json")

    server.respond = deepseek
    assert all(isinstance(reply, Echo) for reply in ask(folder, 5))
    assert len(server.calls) == 6


def test_a_reasoning_model_gets_only_parameters_that_it_takes(folder, server):
    complaint = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.respond = lambda call: error(400, complaint) if "max_tokens" in call.body else None
    set_model(folder, params={"reasoning_effort": "low", "temperature": None})
    ask(folder, 1)
    assert server.calls[-1].body.keys() == {
        *("model", "messages", "response_format", "max_completion_tokens", "reasoning_effort", "prompt_cache_options")
    }


@pytest.mark.parametrize(
    ("url", "fields"),
    [
        ("https://api.openai.com/v1", {"max_completion_tokens", "response_format"}),
        ("https://mine.openai.azure.com/openai/v1/", {"max_completion_tokens", "response_format"}),
        ("http://127.0.0.1:11434/v1", {"max_tokens", "response_format"}),
        ("https://openrouter.ai/api/v1", {"max_tokens", "response_format", "provider"}),
        ("https://api.anthropic.com/v1/", {"max_tokens"}),
    ],
)
def test_each_known_server_gets_its_own_fields(url, fields):
    model = Model(model="any", base_url=url)
    assert Dialect.guess(model, Rates()).body(model, "Hi", "echo", {}).keys() == {"model", "messages", *fields}


def test_a_prompt_that_the_server_cut_short_is_not_trusted(folder, server):
    server.respond = lambda call: completion(HI, prompt_tokens=4096)
    assert "only part of the prompt" in ask(folder, ["word " * 9000])[0].detail


def test_retry_after_is_obeyed(folder, server):
    times = []
    server.respond = lambda call: (
        times.append(time.monotonic()) or (error(429, "Slow down", {"Retry-After": "1"}) if len(times) == 1 else None)
    )
    assert all(isinstance(reply, Echo) for reply in ask(folder, 3))
    assert times[1] - times[0] >= 1


def test_a_call_that_the_server_says_not_to_retry_is_left_for_the_next_run(folder, server):
    server.respond = lambda call: error(500, "Broken", {"x-should-retry": "false"})
    assert (ask(folder, 1)[0].reason, len(server.calls)) == ("call failed", 1)


def test_a_server_that_is_down_costs_nothing(folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        set_model(folder, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        assert ask(folder, 1)[0].reason == "call failed"
    assert spent(folder) == 0


def test_spending_stops_early_when_nearly_every_reply_is_useless(folder, server):
    server.respond = lambda call: completion("no json")
    with pytest.raises(KgqaError, match="invalid reply"):
        ask(folder, 2000)
    assert len(server.calls) < 200


def test_a_model_without_a_price_does_not_start_until_it_has_one(folder, server):
    folder.configure(models={"own": {"model": "our-finetune", "base_url": server.url}}, benchmark={"models": ["own"]})
    assert "models.own a `price" in folder.kgqa("run", exit_code=1).output
    assert not server.calls
    folder.configure(models={"own": {"price": 0}})
    assert folder.plan()["calls"] > 0


@pytest.mark.parametrize("fault", [lambda call: call.transport.abort(), lambda call: error(504, "Timeout", SOON)])
def test_a_call_that_was_sent_and_not_answered_is_charged(folder, server, fault):
    server.respond = lambda call: fault(call) if len(server.calls) == 1 else None
    assert isinstance(ask(folder, 1)[0], Echo)
    assert spent(folder, "lost_calls") == 1


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(folder, server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "example.invalid")
        assert isinstance(ask(folder, 1)[0], Echo)


def test_a_configured_price_still_avoids_paid_cache_writes(folder, server):
    set_model(folder, price={"input": 1, "output": 5})
    ask(folder, 1)
    assert server.calls[0].body["prompt_cache_options"] == {"mode": "explicit"}


def test_showing_the_schema_to_a_server_that_ignores_it_asks_again(folder, server):
    server.respond = lambda call: completion("no json") if "response_format" in call.body else None
    assert ask(folder, 1)[0].reason == "invalid reply"
    set_model(folder, structured="json_schema")
    assert (ask(folder, 1)[0].reason, len(server.calls)) == ("invalid reply", 1)
    set_model(folder, structured="text")
    assert isinstance(ask(folder, 1)[0], Echo)


def test_a_few_failures_in_one_small_ask_do_not_stop_a_caller_that_is_doing_well(folder, server):
    ask(folder, 1)
    server.respond = lambda call: completion("no json") if "bad" in call.text else None
    caller = Caller(folder.project, "test")
    caller.ask(ECHO, [{"text": f"good {i}"} for i in range(4)])
    assert len(caller.ask(ECHO, [{"text": f"bad {i}"} for i in range(3)])) == 3
    with pytest.raises(KgqaError, match="invalid reply"):
        caller.ask(ECHO, [{"text": f"bad {i}"} for i in range(3, 6)])
