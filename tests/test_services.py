"""Hosted models and their habits, against mocks on loopback that follow each service's documentation."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from stub import StubModel

from wikimem import WikimemError
from wikimem._core.config import Config, parse_config
from wikimem._models import Model, Request
from wikimem._models.backends import servers_of
from wikimem._search.embedding import Embedder

FACT = "Maria Chen leads Project Atlas."


@pytest.fixture
def hosted(wiki, model, monkeypatch):
    """`hosted.change` gets each request and the usual reply, and may return another status, body and headers."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{model.host}/v1")
    wiki.configure('model = "openai:stub"')
    usual, model.change = model.reply, lambda body, reply: None

    def reply(path, body):
        status, answer = usual(path, body)
        return model.change(body, answer) or (status, answer)

    model.reply = reply
    return model


def bodies(stub):
    return [body for _, body in stub.requests]


def test_a_rate_limit_is_waited_for_up_to_a_bound(wiki, hosted, monkeypatch):
    monkeypatch.setattr("wikimem._models.pool.time", type("Clock", (), {"sleep": (waits := []).append}))
    hosted.change = lambda *_: (429, {"error": "slow down"}, {"Retry-After": "5"}) if len(waits) < 4 else None
    assert wiki.note("a", "2026-01-01", FACT).sources[0].status == "compiled" and waits == [5] * 4
    hosted.change = lambda *_: (429, {"error": "tomorrow"}, {"Retry-After": "86400"})
    assert "tomorrow" in wiki.note("b", "2026-01-02", "Atlas is late.").stopped and len(waits) == 4


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        ('"temperature"', "`temperature` is deprecated for this model."),
        ('"json_schema"', "This response_format type is unavailable now"),
        ('"response_format"', "Unknown parameter: response_format"),
        ('"max_tokens"', "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
def test_a_refused_parameter_is_dropped_and_that_is_remembered(wiki, hosted, refused, message):
    hosted.change = lambda body, _: (400, {"error": {"message": message}}) if refused in json.dumps(body) else None
    assert wiki.note("a", "2026-01-01", FACT).sources[0].added == 1
    hosted.requests.clear()
    assert wiki.cli("remember", "Atlas uses Redis.").returncode == 0
    assert hosted.requests and refused not in json.dumps(bodies(hosted))


def keys_of(schema):
    for key, part in schema.get("properties", {}).items():
        yield from [] if key.isdecimal() else [key]
        yield from keys_of(part.get("items", part))


def test_every_prompt_names_its_keys_for_a_server_that_ignores_the_schema(wiki, hosted):
    hosted.answer, hosted.wrap = "Priya Nair", "Here you are:\n```json\n{}\n```"
    wiki.note("a", "2026-01-01", f"{FACT} Atlas has a budget.")
    wiki.note("b", "2026-02-01", "Priya Nair leads Project Atlas.")
    wiki.consolidate()
    assert "Priya Nair" in wiki.ask("Who leads Atlas?").answer
    assert {stage for stage, _ in hosted.requests} >= {"read", "file", "judge", "write", "edit", "answer"}
    for stage, body in hosted.requests:
        prompt = " ".join(message["content"] for message in body["messages"])
        schema = body["response_format"]["json_schema"]["schema"]
        assert [key for key in keys_of(schema) if f'"{key}"' not in prompt] == [], stage


@pytest.mark.parametrize(
    "spent", [{"content": ""}, {"content": "<think>Hm, the"}, {"content": '{"cl', "reasoning": "Hm"}]
)
def test_a_model_that_spends_its_limit_on_reasoning_gets_room_and_keeps_it(wiki, hosted, spent):
    wiki.configure("context_tokens = 32000")
    cut = {"choices": [{"message": spent, "finish_reason": "length"}]}
    hosted.change = lambda body, _: (200, cut) if body["max_tokens"] < 8000 else None
    assert wiki.note("a", "2026-01-01", FACT).sources[0].added == 1
    wiki.note("b", "2026-02-01", "Atlas uses Redis.")
    assert sum(body["max_tokens"] < 8000 for body in bodies(hosted)) == 1


def test_an_ollama_model_that_thinks_unasked_gets_room(wiki, hosted):
    wiki.configure('model = "ollama:stub"')
    wiki.configure("context_tokens = 32000")
    cut = {"message": {"role": "assistant", "content": "", "thinking": "Hm"}, "done": True, "done_reason": "length"}
    hosted.change = lambda body, _: (200, cut) if body["options"]["num_predict"] < 8000 else None
    assert wiki.note("a", "2026-01-01", FACT).sources[0].added == 1


@pytest.mark.parametrize("roles", ["all", ""])
@pytest.mark.parametrize(("reason", "cause"), [("content_filter", "content_filter"), ("stop", "empty")])
def test_a_filtered_or_empty_reply_is_an_error_and_is_not_cached(wiki, atlas, hosted, reason, cause, roles):
    wiki.configure(f'roles = "{roles}"')
    hosted.change = lambda *_: (200, {"choices": [{"message": {"content": None}, "finish_reason": reason}]})
    with pytest.raises(WikimemError, match=cause):
        wiki.ask("Who leads Atlas?")
    hosted.change, hosted.answer = lambda *_: None, "Priya Nair"
    assert "Priya Nair" in wiki.ask("Who leads Atlas?").answer


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"code": "content_filter", "message": "The prompt triggered the content management policy."}}),
        (403, {"error": {"code": 403, "message": "This model requires moderation. Your input was flagged."}}),
    ],
)
def test_a_source_that_a_filter_refuses_fails_alone(wiki, hosted, refusal):
    hosted.change = lambda body, _: refusal if "Kiln3" in body["messages"][-1]["content"] else None
    for n in range(7):
        wiki.write(f"raw/{n}.md", f"The Kiln{n} is blue.")
    report = wiki.ingest()
    assert [source.source for source in report.sources if source.status != "compiled"] == ["raw/3.md"]
    assert "refused this text" in report.sources[3].reason and len(wiki.claims()) == 6 and not report.stopped


def test_an_error_inside_a_200_is_told_in_the_servers_words(wiki, hosted):
    hosted.change = lambda *_: (200, {"error": {"code": 402, "message": "Insufficient credits"}})
    assert "Insufficient credits" in wiki.note("a", "2026-01-01", FACT).stopped


def test_content_may_be_a_list_of_parts_and_ids_may_have_a_prefix(wiki, hosted):
    def in_parts(_, reply):
        message = reply["choices"][0]["message"]
        text = message["content"]
        parts = [{"type": "text", "text": piece} for piece in (text[:5], text[5:])]
        message["content"] = [{"type": "thinking", "thinking": '{"claims": []}'}, *parts]

    hosted.change, hosted.listed = in_parts, ["models/other", "models/stub"]
    assert wiki.note("a", "2026-01-01", FACT).sources[0].added == 1
    assert next(check for check in wiki.doctor() if check.name == "model").state == "ok"


def test_only_a_model_of_openais_own_is_sent_there_by_default(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    urls = [servers_of(f"openai:{name}", Config())[0].url for name in ("gpt-5-mini", "gpt-oss:20b", "llama3")]
    assert urls == ["https://api.openai.com/v1", "", ""]


@pytest.fixture
def claude(wiki, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://{model.host}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-of-the-test")
    wiki.configure('model = "anthropic:stub"')
    usual, model.sent, model.stop, model.refusal = model.reply, [], "end_turn", lambda body: None

    def reply(path, body):
        model.sent.append(body)
        assert path == "/v1/messages" and "key-of-the-test" in str(model.headers) and "temperature" not in body
        turns = [{"content": turn[0]["text"]} for turn in (body["system"], *(m["content"] for m in body["messages"]))]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        text = usual("/api/chat", {"model": "stub", "messages": turns, "format": schema})[1]["message"]["content"]
        usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 10}
        message = {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": model.stop}
        return model.refusal(body) or (200, message | {"usage": usage})

    model.reply = reply
    return model


def test_anthropic_gets_a_schema_and_a_cached_prefix(wiki, claude):
    report = wiki.note("a", "2026-01-01", FACT)
    assert not report.stopped and wiki.values() == [FACT] and report.tokens_in == 105 * report.model_calls
    for body in claude.sent:
        blocks = [body["system"][0], *(turn["content"][0] for turn in body["messages"])]
        assert "cache_control" in blocks[-2] and "cache_control" not in blocks[-1]
        assert '"maximum"' not in json.dumps(body["output_config"]["format"]["schema"])


@pytest.mark.parametrize(
    ("spec", "part"),
    [
        ("openai:stub", {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,/9j/"}}),
        ("anthropic:stub", {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": "/9j/"}}),
    ],
)
def test_a_picture_is_sent_in_each_services_own_form(hosted, claude, tmp_path, spec, part):
    claude.reply = lambda path, body: claude.sent.append(body) or (401, {"error": {"message": "enough"}})
    with pytest.raises(WikimemError):
        Model(spec, Config(), tmp_path).json(Request("Look.", ("At this.",), 10, picture="/9j/"), str)
    assert part in claude.sent[0]["messages"][-1]["content"]


def test_anthropics_refusals_are_named(wiki, claude, monkeypatch):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": "output_config is not supported"}}
    claude.refusal = lambda body: (400, error) if "output_config" in body else None
    assert wiki.note("a", "2026-01-01", FACT).sources[0].added == 1
    claude.stop = "refusal"
    assert "refused this text" in wiki.note("b", "2026-01-02", "Atlas is late.").sources[0].reason
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY" in wiki.ingest().stopped


@pytest.fixture
def second():
    yield (stub := StubModel())
    stub.server.shutdown()
    stub.server.server_close()


def test_each_role_may_have_its_own_model_with_its_own_key(wiki, model, second, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sesame")
    wiki.configure('judge_model = "openai:stub"')
    wiki.configure(f'servers = {{"openai:stub" = {{url = "http://{second.host}/v1", api_key_env = "OTHER_KEY"}}}}')
    second.will_judge("Maria", "Priya")
    wiki.note("a", "2026-01-01", FACT)
    before = len(model.requests)
    report = wiki.note("b", "2026-02-01", "Priya Nair leads Project Atlas.")
    assert wiki.values("superseded") == [FACT] and not model.asked("judge") and len(second.requests) == 1
    assert report.model_calls == len(model.requests) - before + 1 and second.headers["Authorization"] == "Bearer sesame"


def test_several_servers_are_all_kept_busy_and_one_that_is_down_is_passed_over(model, second, tmp_path):
    config = parse_config(f'[servers]\n"ollama:stub" = ["http://{model.host}", "http://{second.host}"]')
    asked, together = Model("ollama:stub", config, tmp_path), threading.Barrier(4, timeout=60)
    model.intercept = second.intercept = lambda *_: together.wait() and None

    def ask(n):
        return asked.probability_of_yes(Request("Is it so?", (f"Sentence: {n}",), 2))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [0.9] * 4 and len(model.requests) == len(second.requests) == 2
    model.intercept, second.intercept = lambda *_: 500, lambda *_: None
    assert asked.each(ask, range(4, 10)) == [0.9] * 6 and len(second.requests) == 8


@pytest.mark.parametrize("line", ['servers = {"ollama:a" = ["gpu1"]}', "servers = {a = 1}", 'read_model = "ollama:a"'])
def test_a_wrong_setting_for_roles_is_refused_with_its_line(line):
    with pytest.raises(WikimemError, match="wikimem.toml:2"):
        parse_config(f"format = 2\n{line}")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("google/embeddinggemma-300m", "task: search result"),
        ("Qwen/Qwen3-Embedding-0.6B", "Instruct:"),
        ("snowflake/snowflake-arctic-embed-s", "Represent"),
        ("mixedbread-ai/mxbai-embed-large-v1", "Represent"),
        ("intfloat/multilingual-e5-large", "query: "),
        ("jinaai/jina-embeddings-v3", "kiln"),
    ],
)
def test_an_embedding_model_gets_its_query_prefix_or_task(name, start, monkeypatch, tmp_path):
    class Loaded:
        def query_embed(self, texts):
            return [[float(texts[0].startswith(start)), 0.0]]

    monkeypatch.setattr("wikimem._search.embedding._load", lambda _: Loaded())
    assert Embedder(name, tmp_path).query("kiln")[0] == 1
