"""A real simple index on loopback, serving tiny wheels and source archives that a test describes.

    with Index() as index:
        index.add("demo", "1.0", "2023-01-05", "def f(): return 1", requires=["helper>=1"])
        index.point_at(monkeypatch)        # or pass index.variables to a subprocess

Environments of Python 3.11 and older get setuptools, so the index comes with an empty one.
"""

import hashlib
import html
import io
import json
import tarfile
import threading
import uuid
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from packaging.utils import canonicalize_name

# An in-tree build back end, so that building needs nothing from a real index.
BACKEND = """\
import pathlib, runpy, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    runpy.run_path("setup.py")
    info = next(pathlib.Path("wheel").glob("*.dist-info"))
    name = info.name[: -len(".dist-info")] + "-py3-none-any.whl"
    with zipfile.ZipFile(wheel_directory + "/" + name, "w") as wheel:
        for path in pathlib.Path("wheel").rglob("*"):
            wheel.write(str(path), str(path.relative_to("wheel")))
    return name
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def wheel_files(name, version, source="", *, requires=(), requires_python=None, files=None, scripts=None):
    """What a wheel holds, by path. `source` is the package's __init__.py."""
    module = canonicalize_name(name).replace("-", "_")
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Python: {requires_python}"] if requires_python else []
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    info = f"{module}-{version}.dist-info"
    held = {} if source is None else {f"{module}/__init__.py": f"__version__ = {version!r}\n{source}"}
    held[f"{info}/METADATA"] = "\n".join(metadata) + "\n"
    held[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    if scripts:
        lines = [f"{script} = {target}" for script, target in scripts.items()]
        held[f"{info}/entry_points.txt"] = "\n".join(["[console_scripts]", *lines])
    held |= files or {}
    return held | {f"{info}/RECORD": "".join(f"{path},,\n" for path in held)}


def project_files(name, version, source="", *, setup="", **wheel):
    """A source tree that builds into that wheel. `setup` is its setup.py, which the build runs first."""
    held = {f"wheel/{path}": text for path, text in wheel_files(name, version, source, **wheel).items()}
    return held | {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "setup.py": setup}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(folder, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{folder}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@dataclass
class Served:
    name: str
    content: bytes
    date: str | None
    yanked: bool = False
    requires_python: str | None = None
    metadata: str | None = None


class Index:
    def __init__(self, *, as_html=False, hashes=True):
        self.requests = []
        """Each request's path, in order."""
        self.faults = {}
        """What goes wrong for paths that hold a text: an HTTP status, "stall", "truncate", "garble" or "hang"."""
        self.authorization = None
        """The Authorization header that every request must have."""
        self.stalled = threading.Event()
        self.as_html = as_html
        self.hashes = hashes
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        self.renew()

    def renew(self):
        """Empties the index and gives it a new URL."""
        self.files = {}
        # Ports get reused, while a shared cache still holds the pages and locks of the last index there.
        self.prefix = f"/{uuid.uuid4().hex}"
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.prefix}/simple/"
        self.add("setuptools", "1.0", "2010-01-01", None)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def variables(self):
        return {"UV_DEFAULT_INDEX": self.url, "UV_INDEX": "", "UV_EXTRA_INDEX_URL": "", "PIP_EXTRA_INDEX_URL": ""}

    def point_at(self, monkeypatch):
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)

    def add(self, name, version, date="2023-01-01", source="", *, yanked=False, tag="py3-none-any", **wheel):
        """Adds a wheel, or replaces it. `date` is YYYY-MM-DD, or None for an index that tells none."""
        files = wheel_files(name, version, source, **wheel)
        filename = f"{canonicalize_name(name).replace('-', '_')}-{version}-{tag}.whl"
        metadata = next(text for path, text in files.items() if path.endswith("/METADATA"))
        python = wheel.get("requires_python")
        self.files[filename] = Served(canonicalize_name(name), zipped(files), date, yanked, python, metadata)
        return filename

    def add_source(self, name, version, date="2023-01-01", source="", **project):
        stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
        content = tarred(stem, project_files(name, version, source, **project))
        python = project.get("requires_python")
        self.files[f"{stem}.tar.gz"] = Served(canonicalize_name(name), content, date, requires_python=python)

    def downloads(self):
        return [path.removeprefix("/files/") for path in self.requests if path.endswith((".whl", ".tar.gz"))]

    def page(self, name):
        """The content type and body, or None."""
        listed = [self._listed(filename, file) for filename, file in self.files.items() if file.name == name]
        if not listed:
            return None
        if not self.as_html:
            page = {"meta": {"api-version": "1.1"}, "name": name, "versions": [], "files": listed}
            return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()
        return "text/html", f"<!DOCTYPE html><html><body>{''.join(map(_link, listed))}</body></html>".encode()

    def _listed(self, filename, file):
        listed = {
            "filename": filename,
            "url": f"../../files/{filename}",
            "hashes": {"sha256": hashlib.sha256(file.content).hexdigest()} if self.hashes else {},
            "size": len(file.content),
            "yanked": file.yanked,
            "requires-python": file.requires_python,
            "core-metadata": file.metadata is not None,
        }
        return listed | ({"upload-time": f"{file.date}T12:00:00Z"} if file.date else {})


def _link(listed):
    fragment = "".join(f"#sha256={digest}" for digest in listed["hashes"].values())
    attributes = {"href": listed["url"] + fragment}
    attributes |= {f"data-{key}": listed[key] for key in ("requires-python", "upload-time") if listed.get(key)}
    attributes |= {"data-yanked": ""} if listed["yanked"] else {}
    written = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<a {written}>{listed['filename']}</a>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server.index
        path = self.path.replace("%2B", "+").removeprefix(index.prefix)
        index.requests.append(path)
        fault = next((fault for text, fault in list(index.faults.items()) if text in path), None)
        if path.endswith(".metadata") and not isinstance(fault, int):
            fault = None
        if index.authorization and self.headers.get("Authorization") != index.authorization:
            fault = 401
        if fault == "stall":
            return self._stall()
        found = self._find(path)
        if isinstance(fault, int) or found is None:
            return self._head(fault if isinstance(fault, int) else 404, {"Content-Length": 0})
        kind, body = found
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        if self.headers.get("If-None-Match") == etag:
            return self._head(304, {"ETag": etag})
        self._head(200, {"Content-Type": kind, "Content-Length": len(body), "ETag": etag, "Cache-Control": "no-cache"})
        if self.command == "GET":
            half = body[: len(body) // 2]
            self.wfile.write({"truncate": half, "hang": half, "garble": body[::-1]}.get(fault, body))
        return self._stall() if fault == "hang" else None

    do_HEAD = do_GET

    def _find(self, path):
        index = self.server.index
        if path.startswith("/simple/"):
            return index.page(path.split("/")[2])
        file = index.files.get(path.removeprefix("/files/").removesuffix(".metadata"))
        if file is None:
            return None
        return "application/octet-stream", file.metadata.encode() if path.endswith(".metadata") else file.content

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stall(self):
        self.server.index.stalled.set()
        self.server.index.closing.wait(60)

    def log_message(self, *arguments):
        pass
