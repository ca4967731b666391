"""A stand-in for every host that files are downloaded from. REPROBOT_DOWNLOAD_MIRROR sends each request here."""

import contextlib
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path[1:], self.headers))
        answer = self.server.files.get(self.path[1:], 404)
        answer = answer() if callable(answer) else answer
        body = answer if isinstance(answer, bytes) else b""
        self.send_response(200 if isinstance(answer, bytes) else 302 if isinstance(answer, str) else answer)
        self.send_header("Location", answer) if isinstance(answer, str) else None
        self.send_header("Content-Length", str(len(body))) if self.server.tells_sizes else None
        self.send_header("X-Repo-Commit", "abc") if self.command == "HEAD" else None
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def hosts(monkeypatch):
    """Its `files` map "host/path" to bytes, to the URL of a redirect, to a status, or to a function that gives one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests, server.tells_sizes = {}, [], True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        # Ports get reused, and the shared cache keeps a day's downloads.
        monkeypatch.setenv("REPROBOT_DOWNLOAD_MIRROR", f"http://{uuid.uuid4().hex}@127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()
