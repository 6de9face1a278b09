"""A scripted stand-in for a model server. It speaks Ollama's routes and the OpenAI ones."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wikimem._jobs.ingest.judge import EXAM


class StubModel:
    def __init__(self):
        self.requests = []  # (kind, body)
        self.triples = []  # (words that the sentence must have, triple)
        self.subjects = []
        self.summary = {"opening": "", "overview": ""}
        self.answer = "unknown"
        self.verdict = "both"
        self.picks = "none"
        self.clever = False  # whether it passes the exam
        self.wrap = "{}"
        self.intercept = lambda kind, text: None  # may return a dict to change the reply, or an HTTP status
        self.prompt_tokens = None
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send(200, {"models": [{"model": "stub:latest", "size": 1}], "data": [{"id": "stub"}]})

            def do_POST(self):
                stub.headers = self.headers
                self.send(*stub.reply(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

            def send(self, status, body):
                lines = body if isinstance(body, list) else [body]
                data = "\n".join(map(json.dumps, lines)).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a client that timed out has hung up
        self.host = f"127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def will_extract(self, subject, attribute, value, when=""):
        self.triples.append((when, [subject, attribute, value]))

    def asked(self, kind):
        return [body["messages"][-1]["content"] for seen, body in self.requests if seen == kind]

    def reply(self, path, body):
        schema = body.get("format") or body.get("response_format", {}).get("json_schema", {}).get("schema") or {}
        keys, text = list(schema.get("properties", ())), body["messages"][-1]["content"]
        kind = {"subjects": "extract", "opening": "summary", "answer": "judge"}[keys[0]] if keys else "ask"
        self.requests.append((kind, body))
        if body["model"] != "stub":
            return 404, {"error": "model not found"}
        change = self.intercept(kind, text) or {}
        if isinstance(change, int):
            return change, {"error": "scripted failure"}
        content = self.answer if kind == "ask" else self.wrap.replace("{}", json.dumps(self.content(kind, keys, text)))
        content, reason = change.get("content", content), change.get("done_reason", "stop")
        tokens = self.prompt_tokens or sum(len(message["content"]) for message in body["messages"]) // 4
        if path.startswith("/v1"):
            choice = {"message": {"content": content}, "finish_reason": reason}
            return 200, {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 10}}
        parts = [content[i : i + 7] for i in range(0, len(content), 7)] if body.get("stream") else []
        lines = [{"message": {"role": "assistant", "content": part}, "done": False} for part in parts]
        last = {"message": {"role": "assistant", "content": "" if parts else content}, "done": True}
        return 200, [*lines, last | {"done_reason": reason, "prompt_eval_count": tokens, "eval_count": 10}]

    def content(self, kind, keys, text):
        if kind == "summary":
            return self.summary
        if kind == "extract":
            sentences = text.split("\n")[1:]
            facts = [[triple for when, triple in self.triples if when in sentence] for sentence in sentences]
            return {"subjects": self.subjects, **dict(zip(keys[1:], facts, strict=True))}
        if text.startswith("New subject"):
            return {"answer": self.picks}
        right = next((row[3] for row in EXAM if row[2] in text), None)
        return {"answer": self.verdict if right is None else right if self.clever else "same"}
