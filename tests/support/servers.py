"""A scripted model server on loopback, speaking OpenAI's and Ollama's chat protocols."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def schema(self):
        return self.body.get("format") or self.body["response_format"]["json_schema"]["schema"]

    @property
    def step(self):
        return self.schema["title"]

    @property
    def prompt(self):
        return "\n".join(
            m["content"] for m in self.body["messages"] if m["role"] == "user" and "<" in m["content"]
        )

    @property
    def reports(self):
        return re.findall(r"<report>\n[^\n]*\n(.*?)\n</report>", self.prompt, re.DOTALL)

    @property
    def findings(self):
        """The last list's findings, as (number, date, text)."""
        return re.findall(
            r"^(\d+)\. \[(\S+)[^\n]*?\] (.*)$", self.prompt.rpartition("<findings>")[2], re.MULTILINE
        )


@dataclass
class Raw:
    """A reply that is not a well-formed answer."""

    content: str = ""
    status: int = 200
    finish: str = "stop"
    refusal: str | None = None
    logprobs: list | None = None
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_chat = "/chat" in self.path
        request = Request(
            self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(body) if is_chat else {}
        )
        self.server.requests.append(request)
        reply = self.server.script(request) if is_chat else {}
        reply = reply if isinstance(reply, Raw) else Raw(json.dumps(reply))
        payload = json.dumps(_envelope(request, reply)).encode()
        with suppress(OSError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(payload),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


def _envelope(request, reply):
    message = {"role": "assistant", "content": reply.content}
    if request.path == "/api/chat":
        done = {
            "done": True,
            "done_reason": reply.finish,
            "prompt_eval_count": 10,
            "eval_count": 3,
            "logprobs": reply.logprobs,
        }
        return {"message": message, **done} if reply.status == 200 else {"error": reply.content}
    if reply.status != 200:
        return {"error": {"message": reply.content}}
    choice = {"index": 0, "message": {**message, "refusal": reply.refusal}, "finish_reason": reply.finish}
    choice["logprobs"] = reply.logprobs and {"content": reply.logprobs}
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    daemon_threads = True


@contextmanager
def scripted_server(script):
    server = _Server(("127.0.0.1", 0), _Handler)
    server.script, server.requests = script, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def sentence_model(request):
    """Calls each sentence with "nodule" in it a finding, and puts them all in one group."""
    if request.step == "Extraction":
        sentences = re.findall(r"[^.]*nodule[^.]*", request.reports[0])
        return {
            "findings": [{"quote": sentence, "type": "nodule"} for sentence in sentences],
            "recommendations": [],
        }
    if request.step == "Names":
        return {"names": ["right upper lobe nodule", "unused name"]}
    return {
        "assignments": [{"finding": int(n), "group": "right upper lobe nodule"} for n, *_ in request.findings]
    }
