"""Keys and passwords, wherever in a file they are."""

import email.message
import json

import documents
import pytest

FACT = "Maria Chen leads Project Atlas."
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
RANDOM = "q7Lm2Xv9Rt4Bn8Kp1Zs6Wd3"


def transcript(*more):
    said = {"type": "user", "message": {"role": "user", "content": FACT}}
    return "".join(json.dumps(line) + "\n" for line in (said, *more))


def tool_result(text):
    return {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result", "content": text}]}}


def mail(name, data):
    message = email.message.EmailMessage()
    message["From"], message["Subject"], message["Date"] = "ann@example.org", "Atlas", "3 Mar 2026 10:00 +0000"
    message.set_content(FACT)
    message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


DELETED = f"</w:t></w:r><w:del><w:r><w:delText>{KEY[:9]}</w:delText></w:r><w:r><w:delText>{KEY[9:]}</w:delText></w:r></w:del><w:r><w:t>"
FILES = {
    "redis.md": (f"{FACT}\n\nredis://:hunter2024@db.example.test\n", "hunter2024"),
    "postgres.md": (f"{FACT}\n\npostgres://app:correcthorsebattery@db.example.test/app\n", "correcthorsebattery"),
    "variable.md": (f"{FACT}\n\nDB_PASSWORD=Xk9$mQ2vLp8wZ3r\n", "mQ2vLp8wZ3r"),
    "aligned.txt": (f"{FACT}\n\napi_key              =   {RANDOM}\n", RANDOM),
    "italics.md": (f"{FACT}\n\nUse _{KEY}_ for now.\n", KEY),
    "column.csv": (f"name,lead,api_key\nProject Atlas,Maria Chen,{RANDOM}\n", RANDOM),
    "table.md": (f"{FACT}\n\n| Host | Password |\n|---|---|\n| db | tr0ub4dor77 |\n", "tr0ub4dor77"),
    "issued.md": (f"{FACT}\n\nThe id is {'AKIA' + 'J7Q2M4X9R6T3B8N5'}.\n", "J7Q2M4X9R6T3B8N5"),
    "tool.jsonl": (transcript(tool_result(f"$ env\nGITHUB={KEY}\n")), KEY),
    "field.jsonl": (transcript({"type": "system", "env": {"token": RANDOM}}), RANDOM),
    "escaped.jsonl": (transcript(tool_result(json.dumps({"password": "tr0ub4dor77"}))), "tr0ub4dor77"),
    "comment.html": (f"<html><body><p>{FACT}</p><!-- {KEY} --></body></html>", KEY),
    "attached.eml": (mail("deploy.env", f"TOKEN={KEY}".encode()), KEY),
    "zipped.eml": (mail("all.zip", documents.archive({"a.txt": KEY})), KEY),
    "deleted.docx": (documents.docx(FACT + DELETED), KEY),
}


@pytest.mark.parametrize("name", FILES)
def test_a_secret_is_refused_and_once_redacted_is_nowhere(wiki, outside, name):
    data, secret = FILES[name]
    head = wiki.git("rev-parse", "HEAD")
    [refused] = wiki.ingest(file := outside(name, data)).sources
    assert refused.status == "failed" and "--secrets redact" in refused.reason and secret not in refused.reason
    assert wiki.git("rev-parse", "HEAD") == head and wiki.holds_anywhere(secret) == []
    wiki.ingest(file, secrets="redact")
    assert "Maria Chen" in wiki.values() and wiki.holds_anywhere(secret) == [] and wiki.errors() == []
    assert not name.endswith((".eml", ".docx")) or not (wiki.root / "raw" / name).exists()


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=${DB_PASSWORD}",
        "postgres://user:<password>@localhost:5432/app",
        "api_key = os.environ['API_KEY']",
        "The password is stored in the safe.",
        "token: 2026-03-01T10:00:00Z",
        "Fixed in commit 0501e46be125fd75a67b8281925012d26a6bd83f.",
        "See https://example.org:8443/people/@ann for the key points.",
    ],
)
def test_what_only_speaks_of_a_secret_passes(wiki, text):
    assert wiki.remember(f"{FACT}\n\n{text}").commits


def test_an_import_is_checked_too(wiki, outside):
    file = outside("memories.json", json.dumps({"results": [{"id": "1", "memory": f"The token is {KEY}."}]}))
    assert wiki.cli("import", file).returncode == 1 and wiki.holds_anywhere(KEY) == []


def test_a_key_in_a_question_is_neither_sent_nor_saved(wiki, atlas, model):
    model.answer = "Priya Nair"
    assert wiki.ask(f"Who leads Atlas? {KEY}", save=True).saved
    assert wiki.holds_anywhere(KEY) == [] and KEY not in json.dumps(model.requests)


def test_a_key_reaches_neither_git_nor_the_model_until_the_user_decides(wiki, outside, model):
    file = outside("notes.md", f"{FACT}\n\nThe deploy token is {KEY} for now.\n")
    done = wiki.cli("ingest", file)
    assert done.returncode == 1 and "notes.md:3" in done.stderr and "--secrets redact" in done.stderr
    assert KEY not in done.stdout + done.stderr and model.requests == []
    assert wiki.cli("ingest", file, "--secrets", "redact").returncode == 0
    assert KEY not in wiki.git("log", "-p") + json.dumps(model.requests) and FACT in wiki.values()
    assert wiki.remember(f"The old token was {KEY}.", secrets="allow").commits and KEY in wiki.git("log", "-p")


def test_a_key_in_a_file_that_waits_in_raw_is_not_shown_by_search(wiki):
    wiki.write("raw/a.md", f"The deploy token is {KEY} for now.\n")
    assert KEY not in wiki.search("deploy token")[0].text
