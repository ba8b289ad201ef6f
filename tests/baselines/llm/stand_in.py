"""A local server that speaks OpenAI's API, labels by a rule, and fails as it is told to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", prompt_tokens=100, **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 64}}
    return 200, {"object": "chat.completion", "choices": [choice], "usage": usage}, {}


def error(status, message="", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def rows_of(body):
    return [json.loads(line) for line in body["messages"][1]["content"].splitlines() if line.startswith("[")]


def by_rule(body):
    """A text with a question mark is Q. A turn answers the last Q of another role; a clause links to every Q."""
    rows = rows_of(body)
    questions = [(number, role) for number, role, text in rows if "?" in text]
    labels = {}
    for number, role, text in rows:
        answered = [question for question, asker in questions if question < number and asker != role]
        if role in ("title", "text"):
            labels[number] = "Q" if "?" in text else "C" + "".join(f" >{question}" for question, _ in questions)
        else:
            labels[number] = " ".join(["Q"] * ("?" in text) + [f"A{question}" for question in answered[-1:]]) or "O"
    return json.dumps({"labels": labels, "problems": [], "rituals": []})


class StandIn(ThreadingHTTPServer):
    """Gives the responses in `script` first. Then `respond(body)` decides, and where it gives None, the rule."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.keys, self.script = [], set(), []
        self.respond = lambda body: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that was killed breaks its connections."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.keys.add(self.headers["Authorization"])
        scripted = server.script.pop(0) if server.script else server.respond(body)
        if scripted == "hang up":
            return
        status, content, headers = scripted or completion(by_rule(body))
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
