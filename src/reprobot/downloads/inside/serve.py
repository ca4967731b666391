"""A proxy on the sandbox's own loopback. It answers from the files that the host has fetched, and reaches nothing.

It notes each URL that is asked for, so that the host can fetch what is missing before the script runs again.
Arguments: its port, the folder of answers, and the file for its notes.
"""

import contextlib
import hashlib
import json
import os
import shutil
import socketserver
import ssl
import sys
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
# With this code, Hugging Face's clients go on to their next file, so that one run names them all.
_NOT_FETCHED: "dict[str, Any]" = {"status": 404, "headers": {"X-Error-Code": "EntryNotFound"}, "download": {"size": 0}}


def folder_name(url: str) -> str:
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:20]


class _Handler(BaseHTTPRequestHandler):
    origin = ""
    """`https://HOST` after a CONNECT, since a request in the tunnel names only its path."""

    def do_CONNECT(self) -> None:
        host = self.path[: -len(":443")] if self.path.endswith(":443") else self.path
        self.origin = f"https://{host}"
        if not any(fnmatchcase(host, name) for name in (_HERE / "hosts").read_text().split()):
            self._note(f"{self.origin}/")
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(str(_HERE / "server.pem"))
        with contextlib.suppress(OSError), context.wrap_socket(self.connection, server_side=True) as tunnel:
            self.rfile, self.wfile = tunnel.makefile("rb"), tunnel.makefile("wb")
            self.handle_one_request()

    def do_GET(self) -> None:
        url = self.origin + self.path
        self._note(url)
        folder = Path(sys.argv[2], folder_name(url))
        answer = json.loads((folder / "answer.json").read_text()) if folder.is_dir() else _NOT_FETCHED
        self.send_response(answer["status"])
        for name, value in {**answer["headers"], "Content-Length": str(answer["download"]["size"])}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and answer["download"]["size"]:
            with (folder / "body").open("rb") as body:
                shutil.copyfileobj(body, self.wfile)

    do_HEAD = do_GET

    def _note(self, url: str) -> None:
        with Path(sys.argv[3]).open("a", errors="replace") as notes:
            notes.write(url + "\n")


def main() -> None:
    """Starts the proxy in a child process, and returns once it listens."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), _Handler)
    if os.fork() == 0:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        server.serve_forever()


if __name__ == "__main__":
    main()
