"""A server on loopback that takes the place of a judging model, and fails."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

FAULTS: dict[str, tuple[int, str]] = {
    "is down": (503, ""),
    "is rate limited": (429, ""),
    "replies with nothing": (200, ""),
    "replies with no verdict": (200, "Hmm. Let me look at this"),
}
"""Each with the status and the model's text."""


class StandIn(ThreadingHTTPServer):
    fault = next(iter(FAULTS))
    requests = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


@contextmanager
def standing_in() -> Iterator[StandIn]:
    with StandIn(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.requests += 1
        status, text = FAULTS[self.server.fault]
        error = {"error": {"type": "api_error", "message": f"vhb's stand-in {self.server.fault}"}}
        body = json.dumps(_reply(self.path, text) if status == 200 else error).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        # The SDKs of OpenAI and Anthropic would wait and try again.
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_: Any) -> None:
        pass


def _reply(path: str, text: str) -> dict[str, Any]:
    """In the protocol that the path belongs to: Anthropic's, OpenAI's Responses, or else its chat completions."""
    common = {"id": "stand-in", "model": "stand-in"}
    if path.endswith("/messages"):
        usage = {"input_tokens": 0, "output_tokens": 0}
        content = [{"type": "text", "text": text}]
        return common | {"type": "message", "role": "assistant", "content": content, "usage": usage}
    if path.endswith("/responses"):
        content = [{"type": "output_text", "text": text}]
        return common | {"output": [{"type": "message", "role": "assistant", "content": content}]}
    message = {"role": "assistant", "content": text}
    return common | {"choices": [{"index": 0, "message": message, "text": text, "finish_reason": "stop"}]}
