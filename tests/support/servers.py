"""A scripted model server on loopback, speaking each provider's chat protocol."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_PROTOCOLS = {
    "/api/chat": "ollama",
    "/chat/completions": "openai",
    "/v1/messages": "anthropic",
    ":generateContent": "gemini",
    "/converse": "bedrock",
}
_PROBES = ("/api/version", "/api/show", "/props", "/v1/models", "/tokenize")
_SCHEMAS = (
    "format",
    "response_format json_schema schema",
    "output_config format schema",
    "generationConfig responseJsonSchema",
    "outputConfig textFormat structure jsonSchema schema",
    "tools 0 input_schema",
)
_LIMITS = (
    "max_completion_tokens",
    "max_tokens",
    "options num_predict",
    "generationConfig maxOutputTokens",
    "inferenceConfig maxTokens",
)


def _first(body, paths):
    for path in paths:
        with suppress(KeyError, TypeError):
            value = body
            for key in path.split():
                value = value[int(key) if key.isdigit() else key]
            return value
    return None


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def protocol(self):
        return next((name for part, name in _PROTOCOLS.items() if part in self.path), None)

    @property
    def schema(self):
        """From the request's options, or else from its words."""
        given = _first(self.body, _SCHEMAS)
        if given in (None, "json"):
            given = re.search("in this schema: (.*)", "\n".join(self.questions))[1]
        return json.loads(given) if isinstance(given, str) else given

    @property
    def step(self):
        """The title of its schema, or "Chat" when it offers the agent's tools."""
        if len(self.body.get("tools", ())) > 1:
            return "Chat"
        return self.schema.get("title") or _first(
            self.body, ["response_format json_schema name", "tools 0 name"]
        )

    @property
    def limit(self):
        return _first(self.body, _LIMITS)

    @property
    def questions(self):
        messages = self.body.get("messages") or self.body["contents"]
        contents = [m.get("content") or m["parts"] for m in messages if m["role"] == "user"]
        return [c if isinstance(c, str) else "\n".join(part.get("text", "") for part in c) for c in contents]

    @property
    def prompt(self):
        return "\n".join(question for question in self.questions if "<" in question)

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
    code: str | None = None
    """Of an error."""
    thought: str = ""
    """Sent apart from the content, in the protocol's own way."""
    calls: tuple = ()
    """Of tools, each as a name and its arguments. Only OpenAI's protocol has them here."""
    written: int = 3
    """In tokens."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, {})
        if self.path in _PROBES:
            request.body = json.loads(body or "{}")
            self.server.probes.append(request)
            reply = self.server.pages.get(self.path, lambda _: Raw(status=404))(request)
        else:
            request.body = json.loads(body) if request.protocol else {}
            self.server.requests.append(request)
            reply = self.server.script(request) if request.protocol else {}
        if request.protocol and not isinstance(reply, Raw):
            reply = Raw(json.dumps(reply))
        if isinstance(reply, Raw):
            payload = (
                _ANSWERS[request.protocol](request, reply) if reply.status == 200 else _error(request, reply)
            )
        else:
            payload, reply = reply, Raw()
        payload = json.dumps(payload).encode()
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


def _error(request, reply):
    if request.protocol in ("ollama", "bedrock"):
        return {"error" if request.protocol == "ollama" else "message": reply.content}
    return {"error": {"message": reply.content, "code": reply.code}}


def _openai(request, reply):
    message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
    message["tool_calls"] = [
        {"id": f"call{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(reply.calls)
    ]
    choice = {"index": 0, "message": message | {"reasoning_content": reply.thought}}
    choice |= {"finish_reason": reply.finish, "logprobs": reply.logprobs and {"content": reply.logprobs}}
    usage = {"prompt_tokens": 10, "completion_tokens": reply.written, "total_tokens": 10 + reply.written}
    return {"choices": [choice], "usage": usage}


def _ollama(request, reply):
    return {
        "message": {"role": "assistant", "content": reply.content, "thinking": reply.thought},
        "done": True,
        "done_reason": reply.finish,
        "prompt_eval_count": 10,
        "eval_count": reply.written,
        "logprobs": reply.logprobs,
    }


def _anthropic(request, reply):
    thought = [{"type": "thinking", "thinking": reply.thought, "signature": "x"}] if reply.thought else []
    answer = {"type": "text", "text": reply.content}
    if "tools" in request.body:
        answer = {"type": "tool_use", "id": "1", "name": request.step, "input": json.loads(reply.content)}
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [*thought, answer],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(reply.finish, "refusal"),
        "usage": {"input_tokens": 10, "output_tokens": reply.written},
    }


def _gemini(request, reply):
    thought = [{"text": reply.thought, "thought": True}] if reply.thought else []
    candidate = {
        "content": {"role": "model", "parts": [*thought, {"text": reply.content}]},
        "finishReason": {"stop": "STOP", "length": "MAX_TOKENS"}.get(reply.finish, "SAFETY"),
    }
    usage = {"promptTokenCount": 10, "candidatesTokenCount": reply.written}
    return {"candidates": [candidate], "usageMetadata": usage}


def _bedrock(request, reply):
    reasoning = {"reasoningText": {"text": reply.thought, "signature": "x"}}
    thought = [{"reasoningContent": reasoning}] if reply.thought else []
    return {
        "output": {"message": {"role": "assistant", "content": [*thought, {"text": reply.content}]}},
        "stopReason": {"stop": "end_turn", "length": "max_tokens"}.get(reply.finish, "content_filtered"),
        "usage": {"inputTokens": 10, "outputTokens": reply.written, "totalTokens": 10 + reply.written},
        "metrics": {"latencyMs": 1},
    }


_ANSWERS = {
    "openai": _openai,
    "ollama": _ollama,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock": _bedrock,
}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    daemon_threads = True


@contextmanager
def scripted_server(script):
    """`requests` lists the chats. `pages` scripts what it tells of itself, and `probes` lists who asked."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.script, server.requests, server.pages, server.probes = script, [], {}, []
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
    if request.step == "Summary":
        return {"paragraphs": []}
    if request.step == "Names":
        return {"names": ["right upper lobe nodule", "unused name"]}
    return {
        "assignments": [{"finding": int(n), "group": "right upper lobe nodule"} for n, *_ in request.findings]
    }
