"""Fetches the crates that a Cargo.lock names, so that a build can stay offline.

cargo does the fetching on the host, for a manifest that is written here. It sees none of the project's files, so it
runs none of their code and reads none of their settings.
"""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from reprobot.addresses import without_addresses
from reprobot.cache import folders, records
from reprobot.environment.model import UnavailableError
from reprobot.errors import IndexUnreachableError
from reprobot.text import one_line

PREFIX = "/opt/crates"
CONFIG = f"""\
[source.crates-io]
replace-with = "fetched"

[source.fetched]
directory = "{PREFIX}"
"""
"""The settings of cargo inside the sandbox."""

_DEFAULT_REGISTRY = re.compile(r"registry\+https://github\.com/rust-lang/crates\.io-index")
"""How a Cargo.lock names the default registry."""
_MOST_CRATES = 2000
_SECONDS = 900


class _Crate(Struct, frozen=True, order=True):
    name: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]+\Z")]
    version: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9.+-]+\Z")]
    source: str = ""
    """Empty for one of the project's own."""
    checksum: Annotated[str, Meta(pattern=r"\A[0-9a-f]*\Z")] = ""


@contextlib.contextmanager
def fetched(locks: Sequence[bytes], toolchain: Path, cache: Path) -> Iterator[Path]:
    """A folder that holds the crates of these Cargo.lock files, unpacked and checked against their checksums."""
    lists = [_crates(lock) for lock in locks]
    entry = cache / "wheels" / f"crates-{records.digest(lists)}"

    def fill(folder: Path) -> None:
        for crates in filter(None, lists):
            _vendor(crates, folder, toolchain)
        folders.seal(folder)

    with folders.hold(entry):
        folders.ensure(entry, fill)
        yield entry


def _crates(lock: bytes) -> list[_Crate]:
    try:
        listed = msgspec.convert(tomllib.loads(lock.decode()).get("package", []), list[_Crate])
    except (ValueError, RecursionError):
        raise UnavailableError("its Cargo.lock is malformed") from None
    crates = sorted(crate for crate in listed if crate.source)
    if foreign := next((crate for crate in crates if not _DEFAULT_REGISTRY.fullmatch(crate.source)), None):
        raise UnavailableError(f"the crate {foreign.name} comes from git or another registry, which is not fetched")
    if len(crates) > _MOST_CRATES:
        raise UnavailableError(f"it needs more than {_MOST_CRATES} crates")
    return crates


def _vendor(crates: Sequence[_Crate], folder: Path, toolchain: Path) -> None:
    manifest = [
        '[package]\nname = "reprobot-fetch"\nversion = "0.0.0"\n[lib]\npath = "lib.rs"\n[workspace]\n[dependencies]'
    ]
    lock = ["version = 3"]
    for number, crate in enumerate(crates):
        manifest.append(
            f'c{number} = {{package = "{crate.name}", version = "={crate.version}", default-features = false}}'
        )
        # With a lock, cargo also takes a version that was yanked since.
        fields = (f"{name} = {json.dumps(value)}" for name, value in msgspec.structs.asdict(crate).items() if value)
        lock += ["[[package]]", *fields]
    users_config = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    with tempfile.TemporaryDirectory(prefix="reprobot-") as scratch:
        for name, lines in {"Cargo.toml": manifest, "Cargo.lock": lock, "lib.rs": []}.items():
            Path(scratch, name).write_text("\n".join(lines))
        command = [str(toolchain / "bin/cargo"), "vendor", "--versioned-dirs", "--no-delete", "--respect-source-config"]
        command += [f"--config={users_config}"] if users_config.is_file() else []
        command += [f"--manifest-path={scratch}/Cargo.toml", str(folder)]
        try:
            # cargo reads settings from the current folder and all above it, and anyone can write to /tmp.
            done = subprocess.run(
                command, cwd="/", env=_variables(toolchain, scratch), capture_output=True, text=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise IndexUnreachableError("The crates' registry did not answer in time.") from None
    if done.returncode:
        cause = one_line(without_addresses(done.stderr.partition("error: ")[2].partition("\n")[0]))
        raise IndexUnreachableError(f"The crates in Cargo.lock cannot be fetched ({cause}).")


def _variables(toolchain: Path, home: str) -> dict[str, str]:
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    certificates = os.environ.get("CARGO_HTTP_CAINFO") or os.environ.get("SSL_CERT_FILE") or DEFAULT_CA_BUNDLE_PATH
    return proxies | {"PATH": str(toolchain / "bin"), "CARGO_HOME": home, "CARGO_HTTP_CAINFO": certificates}
