import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.chat.stand_ins import KEY, first_move


@pytest.fixture
def server(monkeypatch):
    """One with OpenAI's interface. `reply(body)` gives a text, an HTTP status, the choices,
    or as a dict or bytes the whole body.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            httpd.requests.append(body)
            httpd.last_path = self.path
            reply, status = httpd.reply(body), 200
            if isinstance(reply, int):
                status, answer = reply, {"error": f"\x1b[2J no, {self.headers['authorization']}"}
            elif isinstance(reply, dict | bytes):
                answer = reply
            else:
                choice = {"message": {"content": reply}, "finish_reason": "stop"}
                usage = {"prompt_tokens": 100, "completion_tokens": 7}
                answer = {"choices": [choice] if isinstance(reply, str) else reply, "usage": usage}
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests, httpd.reply = [], lambda body: first_move(body["messages"])
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{httpd.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()
