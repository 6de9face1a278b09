"""The wire protocol against a real Ollama. Set WIKIMEM_TEST_MODEL to a model that it has; a tiny one will do."""

import os

import pytest

from wikimem._core.config import Config
from wikimem._core.errors import TooLong
from wikimem._models import Request
from wikimem._models.ollama import Ollama

NAME = os.environ.get("WIKIMEM_TEST_MODEL", "")
pytestmark = [pytest.mark.ollama, pytest.mark.skipif(not NAME, reason="WIKIMEM_TEST_MODEL is not set")]


@pytest.mark.parametrize("back_end", ["ollama", "openai"])
def test_a_source_is_compiled_once_and_every_quote_is_in_it(wiki, back_end):
    host = os.environ.get("OLLAMA_HOST", "127.0.0.1:11434").removeprefix("http://")
    wiki.configure(f'model = "{back_end}:{NAME}"')
    wiki.configure(f'base_url = "http://{host}/v1"' if back_end == "openai" else "retries = 2")
    report = wiki.note("a", "2026-01-12", "Maria Chen leads Project Atlas. The budget is 240,000 euros.")
    assert [source.status for source in report.sources] == ["compiled"] and report.tokens_in > 0 < report.tokens_out
    assert "Maria Chen" in wiki.values()
    assert all(e.quote in wiki.read("raw/a.md") for claim in wiki.claims() for e in claim.evidence)
    assert wiki.ingest("raw/a.md").model_calls == 0 and wiki.ask("How deep is the Baltic?").answer is None


def test_a_reply_that_is_cut_is_noticed():
    reply = Ollama(NAME, "", Config()).complete(Request("Be helpful.", ("Tell a long story about a kiln.",), 12))
    assert reply.text and reply.cut


def test_a_prompt_longer_than_the_context_is_refused_and_never_cut():
    with pytest.raises(TooLong):
        Ollama(NAME, "", Config()).complete(Request("Be helpful.", ("kiln 12 " * 4000,), 5))


def test_a_missing_model_says_what_to_pull(wiki):
    done = wiki.cli("--model", "ollama:no-such-model", "remember", "The kiln is blue.")
    assert done.returncode == 1 and "ollama pull no-such-model" in done.stderr
