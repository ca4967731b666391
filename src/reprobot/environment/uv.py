"""One call of uv's resolver. It only reads metadata: it builds nothing and installs nothing."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct
from uv import find_uv_bin

from reprobot.addresses import Masks, private_folder, without_addresses
from reprobot.cache import folders, store
from reprobot.catalog import tags
from reprobot.catalog.indexes import Indexes
from reprobot.catalog.pythons import last_patch
from reprobot.environment.model import Artifact
from reprobot.errors import IndexUnreachableError
from reprobot.text import one_line

_BINARY = find_uv_bin()
"""Found on import, as sysconfig is not safe to start from two threads."""
_SECONDS = 600
_PASSED_ON = re.compile(
    r"(?i)(https?|all|no)_proxy|HOME|NETRC|SSL_CERT_DIR|SSL_CLIENT_CERT|UV_(NATIVE_TLS|SYSTEM_CERTS)"
)
_ABOUT_THE_QUESTION = re.compile(r"No solution found|URL dependenc|Failed to parse metadata|Failed to parse version")
_ABOUT_THE_INDEX = re.compile(r"could not be queried|authentication credentials|40[13] (Unauthorized|Forbidden)")


class UnresolvableError(Exception):
    """Nothing meets the requirements. uv tells why only in English, and this is the one place that reads it."""

    @property
    def source_only(self) -> list[str]:
        return re.findall(r"Wheels are required for `([\w.-]+)`", str(self))

    @property
    def malformed(self) -> list[str]:
        return re.findall(r"Metadata for `([\w.-]+)` \S+ could not be parsed", str(self))

    @property
    def without_versions(self) -> list[str]:
        return re.findall(r"no versions? of ([\w.-]*\w)", str(self))

    @property
    def exact_versions(self) -> list[tuple[str, str]]:
        """The names and versions that the explanation turns on, in order."""
        return re.findall(r"([\w.-]+)(?:\[[^\]]*\]|\{[^}]*\})?==([\w.!]*\w)", str(self))

    @property
    def explanation(self) -> str:
        words = str(self).partition("hint:")[0]
        return re.sub(r"^error:( No solution found when resolving dependencies\s+cause:)?", "", words)

    def mentions(self, name: str) -> bool:
        return re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", str(self)) is not None


class Stub(Struct, frozen=True):
    """A wheel that holds only metadata. It stands in for an artifact that uv cannot read from an index."""

    artifact: Artifact
    version: str
    requires: tuple[str, ...] | None = None
    """None while the artifact is not built."""
    extras: tuple[str, ...] = ()


class Question(Struct, frozen=True):
    """The input of one call of uv."""

    python: str
    as_of: datetime | None
    requirements: tuple[str, ...]
    overrides: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    preferences: tuple[Artifact, ...] = ()
    dates: dict[str, datetime | None] = {}
    """The packages that have a cut-off of their own, or none."""
    stubs: tuple[Stub, ...] = ()


def solve(question: Question, indexes: Indexes, cache: Path) -> list[Artifact]:
    # uv stores the URL of each page that it reads.
    uv_cache = (private_folder() if indexes.chosen else cache) / "resolver" / "uv"
    with folders.hold(uv_cache), store.writing(cache), tempfile.TemporaryDirectory(prefix="reprobot-") as name:
        folder = Path(name)
        command = [_BINARY, "pip", "compile", f"--cache-dir={uv_cache}", *_arguments(question, folder)]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=_variables(indexes),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise IndexUnreachableError("The package index did not answer in time; check the network.") from None
        if done.returncode:
            raise _failure(without_addresses(done.stderr.decode(errors="replace")), cache)
    packages = tomllib.loads(done.stdout.decode()).get("packages", [])
    return [_artifact(package, question, Masks(indexes.chosen)) for package in packages]


def _arguments(question: Question, folder: Path) -> list[str]:
    lists = {
        "requirements.in": question.requirements,
        "overrides.in": question.overrides,
        "constraints.in": question.constraints,
        "excludes.in": question.excluded,
    }
    for name, lines in lists.items():
        (folder / name).write_text("\n".join(lines))
    # uv keeps the versions in an existing output file where it can.
    preferred = (f'[[packages]]\nname="{each.name}"\nversion="{each.version}"\n' for each in question.preferences)
    if question.preferences:
        (folder / "pylock.toml").write_text('lock-version="1.0"\ncreated-by="reprobot"\n' + "".join(preferred))
    (folder / "stubs").mkdir()
    for stub in question.stubs:
        _write_stub(stub, folder / "stubs")
    arguments = [
        "requirements.in",
        "--overrides=overrides.in",
        "--constraints=constraints.in",
        "--excludes=excludes.in",
        "--find-links=stubs",
        "--output-file=pylock.toml",
        "--no-build",
        "--no-config",
        "--no-sources",
        "--no-python-downloads",
        "--no-progress",
        "--color=never",
        f"--python={sys.executable}",
        f"--python-version={last_patch(question.python)}",
        f"--python-platform={tags.MACHINE}-manylinux_2_{tags.GLIBC_MINOR}",
    ]
    if question.as_of:
        arguments.append(f"--exclude-newer={question.as_of.isoformat()}")
        for name, date in question.dates.items():
            arguments.append(f"--exclude-newer-package={name}={date.isoformat() if date else 'false'}")
    return arguments


def _variables(indexes: Indexes) -> dict[str, str]:
    """No token reaches uv, and an index's password stays off its command line."""
    settings = {
        "UV_DEFAULT_INDEX": indexes.default,
        "UV_INDEX": " ".join(indexes.extra),
        "UV_HTTP_TIMEOUT": str(indexes.timeout),
        "UV_HTTP_RETRIES": "2",
        "UV_NO_WRAP": "1",
        "SSL_CERT_FILE": indexes.ca_bundle,
        "HTTPS_PROXY": indexes.proxy,
        "HTTP_PROXY": indexes.proxy,
    }
    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    return variables | {name: value for name, value in settings.items() if value}


def _write_stub(stub: Stub, folder: Path) -> None:
    stem = f"{stub.artifact.name.replace('-', '_')}-{stub.version}"
    lines = ["Metadata-Version: 2.1", f"Name: {stub.artifact.name}", f"Version: {stub.version}"]
    lines += [f"Provides-Extra: {extra}" for extra in stub.extras]
    lines += [f"Requires-Dist: {requirement}" for requirement in stub.requires or ()]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines) + "\n")


def _artifact(package: dict[str, Any], question: Question, masks: Masks) -> Artifact:
    name, version = package["name"], package["version"]
    wheels = {unquote(wheel["url"].rpartition("/")[2]): wheel for wheel in package["wheels"] if _is_remote(wheel)}
    best = tags.best_wheel(wheels, question.python)
    if best is None:
        for stub in question.stubs:
            if (stub.artifact.name, stub.version) == (name, version):
                return stub.artifact
        raise UnresolvableError(f"{name} {version} has no wheel for Python {question.python}")
    wheel = wheels[best]
    url, digest = masks.mask(wheel["url"]), wheel.get("hashes", {}).get("sha256")
    return Artifact(name, version, "wheel", url, digest, wheel.get("size"), wheel.get("upload-time"))


def _is_remote(wheel: dict[str, Any]) -> bool:
    return str(wheel.get("url")).startswith(("https://", "http://"))


def _failure(output: str, cache: Path) -> Exception:
    message = output[max(output.find("error:"), 0) :]
    for cause in ("No space left on device", "Disk quota exceeded", "Read-only file system", "Permission denied"):
        if cause in message:
            return store.unwritable(cache, cause)
    if _ABOUT_THE_QUESTION.search(message) and not _ABOUT_THE_INDEX.search(message):
        return UnresolvableError(message)
    cause = one_line(message.removeprefix("error:"), 400) or "the resolver was ended"
    return IndexUnreachableError(f"Cannot read the package index ({cause}); check the network and the index settings.")
