"""A scripted stand-in for a model server. It speaks Ollama's routes and the OpenAI ones.

Unless a test says otherwise it reads each sentence as a claim, files it under the source's title, finds no change,
supports every sentence, writes nothing and knows no answer.
"""

import json
import math
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wikimem._stages.model import exam_cases

_STAGES = {
    "description": "describe",
    "claims": "read",
    "pages": "file",
    "verdicts": "judge",
    "operations": "write",
    "answer": "answer",
}


def numbered(text):
    """The texts that follow [1], [2] and so on."""
    return {int(n): said.strip() for n, said in re.findall(r"\[(\d+)\] (.*?)(?= \[\d+\] |$)", text, re.M)}


def having(words, entries):
    return [n for n, said in entries.items() if words in said]


def stage_of(schema, text):
    if not schema:
        return "judge-one" if "Older statement:" in text else "check-one"
    keys = schema["properties"]
    if "1" in keys:
        return "check" if keys["1"]["type"] == "boolean" else "rewrite" if text.startswith("Case 1") else "pick"
    if keys.get("answer", {}).get("type") == "string":
        return "answer-briefly"
    return "edit" if "same_page" in keys else "topics" if text.startswith("Name:") else _STAGES[next(iter(keys))]


def spelt_out(prompt):
    """The schema that a prompt states, if any."""
    found = re.search("fits this schema: (.*)", prompt)
    return json.loads(found[1]) if found else None


def reply_to(script, prompt, schema):
    """For a task whose instructions and input come as one text."""
    text = prompt.rpartition("Input:\n")[2]
    return script.content(stage_of(schema, text), text)


class Script:
    """What the stand-in replies to each stage."""

    def __init__(self):
        self.claims = []  # (words that the sentence must have, the claim's fields)
        self.skips = []  # words of sentences that yield no claim
        self.summary = ""
        self.pages = {}  # words of a claim -> title and type
        self.verdicts = []  # (words of the known claim, words of the new one, fields)
        self.suspects = {}  # words of an old statement -> the probability that it is outdated
        self.unsupported = []  # words of sentences that fail Check
        self.sentences = []  # (text, words of each claim that it cites, more of the operation)
        self.minor = []  # words of claims that the writer finds not worth a sentence
        self.rewrites = {}  # a sentence that failed Check -> its second try
        self.answer = ""
        self.cites = ""  # words of the note that the answer cites; by default its first word
        self.edits = {}  # title of a page -> more of the editor's reply
        self.topics = {}

    def will_read(self, when, text="", **fields):
        self.claims.append((when, {"text": text, **fields} if text else fields))

    def will_judge(self, known, new, verdict="replaces", sure=True, **more):
        self.verdicts.append((known, new, {"verdict": verdict, "sure": sure, **more}))

    def will_write(self, text, *cites, **more):
        self.sentences.append((text, cites, more))

    def content(self, stage, text):
        return getattr(self, f"_{stage.replace('-', '_')}")(text)

    def _read(self, text):
        title, claims = re.match("Title: (.*)", text)[1], []
        for n, said in numbered(text).items():
            usual = {"from": [n], "kind": "fact", "subject": title, "text": said}
            scripted = [usual | fields for when, fields in self.claims if when in said]
            claims += scripted or ([] if any(words in said for words in self.skips) else [usual])
        return {"claims": claims, "summary": self.summary}

    def _pick(self, text):
        labels = {claim["from"][0]: f"{claim['kind']}: {claim['subject']}" for claim in self._read(text)["claims"]}
        wanted = {sentence: keep for _, sentences in exam_cases.READ for sentence, keep in sentences}
        return {
            str(n): labels.get(n, "skip") if wanted.get(said, True) else "skip" for n, said in numbered(text).items()
        }

    def _file(self, text):
        pages = []
        for n, said in numbered(text).items():
            usual = (re.match(r"\((.*?)\) ", said)[1], "concept")
            title, kind = next((page for words, page in self.pages.items() if words in said), usual)
            pages.append({"title": title, "type": kind, "claims": [n]})
        return {"pages": pages}

    def _judge(self, text):
        new, known = map(numbered, text.partition("New claims:")[2].split("Known claims:"))
        pairs = ((k, n, fields) for a, b, fields in self.verdicts for k in having(a, known) for n in having(b, new))
        return {"verdicts": [{"known": k, "new": n, **fields} for k, n, fields in pairs]}

    def _judge_one(self, text):
        old = text.partition("Older statement:")[2]
        exam = {said: 0.8 if changed else 0.3 for _, _, cases in exam_cases.JUDGE for said, changed in cases}
        exam[next(said for said, odds in exam.items() if odds < 0.5)] = 0.9
        return next((odds for words, odds in (exam | self.suspects).items() if words in old), 0.1)

    def _check(self, text):
        sentences = re.findall("(?m)^Sentence: (.*)", text)
        return {str(n): not any(words in said for words in self.unsupported) for n, said in enumerate(sentences, 1)}

    def _rewrite(self, text):
        sentences = re.findall("(?m)^Sentence: (.*)", text)
        return {str(n): self.rewrites.get(said, said) for n, said in enumerate(sentences, 1)}

    def _check_one(self, text):
        is_wrong = text.partition("Sentence: ")[2] in [bad for _, _, bad in exam_cases.CHECK]
        return 0.9 if self._check(text)["1"] and not is_wrong else 0.1

    def _write(self, text):
        every, new = numbered(text.partition("The page so far:")[2]), numbered(text.partition("Claims to work in:")[2])
        every = {n: said.partition(" (it ")[0] for n, said in every.items()}
        operations = [
            {"op": "add", "text": said, "claims": [having(words, every)[0] for words in cites], **more}
            for said, cites, more in self.sentences
            if all(having(words, every) for words in cites) and any(having(words, every)[0] in new for words in cites)
        ]
        return {"operations": operations, "minor": [n for words in self.minor for n in having(words, every)]}

    def _answer_briefly(self, text):
        for question, place in exam_cases.ANSWER:
            if text.endswith(question):
                return {"answer": "unknown" if place is None else exam_cases.NOTES[place][1]}
        return {"answer": self.answer}

    def _answer(self, text):
        notes = numbered(text)
        cited = having(self.cites or self.answer.partition(" ")[0], notes)[-1:] or [1]
        return {"answer": [{"text": said, "from": cited} for said in re.split(r"(?<=\.) ", self.answer) if said]}

    def _edit(self, text):
        claims = numbered(text)
        pairs = ((k, n, fields) for a, b, fields in self.verdicts for k in having(a, claims) for n in having(b, claims))
        verdicts = [{"first": k, "second": n, **fields} for k, n, fields in pairs]
        return {"verdicts": verdicts, **self.edits.get(re.match("Page: (.*)", text)[1], {})}

    def _describe(self, text):
        return {"description": "A heron stands in a river."}

    def _topics(self, text):
        return {"pages": [{"name": name, "type": kind} for name, kind in self.topics.items()]}


class StubModel(Script):
    def __init__(self):
        super().__init__()
        self.requests = []  # (stage, body)
        self.listed = ["stub"]
        self.wrap = "{}"
        self.intercept = lambda stage, text: None  # may return a dict to change the reply, or an HTTP status
        self.prompt_tokens = None
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send(
                    200, {"models": [{"model": "stub:latest", "size": 1}], "data": [{"id": id} for id in stub.listed]}
                )

            def do_POST(self):
                stub.headers = self.headers
                self.send(*stub.reply(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

            def send(self, status, body, headers=None):
                data = json.dumps(body).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(data),
                    **(headers or {}),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a client that timed out has hung up
        self.host = f"127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self, stage):
        return [body["messages"][-1]["content"] for seen, body in self.requests if seen == stage]

    def reply(self, path, body):
        schema = body.get("format") or body.get("response_format", {}).get("json_schema", {}).get("schema")
        schema = schema or spelt_out(body["messages"][0]["content"])
        text = body["messages"][-1]["content"]
        stage = stage_of(schema, text)
        self.requests.append((stage, body))
        if body["model"] != "stub":
            return 404, {"error": "model not found"}
        change = self.intercept(stage, text) or {}
        if isinstance(change, int):
            return change, {"error": "scripted failure"}
        content, odds = self.content(stage, text), []
        if schema:
            content = self.wrap.replace("{}", json.dumps(content))
        else:
            tops = [{"token": "Yes", "logprob": math.log(content)}, {"token": "no", "logprob": math.log(1 - content)}]
            content, odds = "yes" if content > 0.5 else "no", [{**tops[0], "top_logprobs": tops}]
        content, reason = change.get("content", content), change.get("done_reason", "stop")
        tokens = self.prompt_tokens or sum(len(message["content"]) for message in body["messages"]) // 4
        if path.startswith("/v1"):
            choice = {"message": {"content": content}, "finish_reason": reason, "logprobs": {"content": odds}}
            return 200, {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 10}}
        message = {"message": {"role": "assistant", "content": content}, "done": True, "logprobs": odds}
        return 200, message | {"done_reason": reason, "prompt_eval_count": tokens, "eval_count": 10}
