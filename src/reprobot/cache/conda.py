"""Interpreters, CUDA and bubblewrap from conda-forge. Packages are only unpacked: none of their scripts run."""

import errno
import functools
import hashlib
import os
import platform
import re
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reprobot.addresses import checked_address, private_folder, without_addresses
from reprobot.cache import store
from reprobot.errors import IndexUnreachableError
from reprobot.text import one_line

if TYPE_CHECKING:
    from rattler import Client, Gateway, RepoDataRecord

PYTHON_PREFIX = "/opt/python"
"""Where a prefix expects to be mounted, unless `install` is told otherwise."""

_LAYOUT = 2
"""Increase this when a change here makes stored prefixes unfit to use."""
_OLDEST_GLIBC = "2.28"
_PATIENCE_SECONDS = 120
_SLOWEST_BYTES_PER_SECOND = 500_000
_CONNECTING = threading.Lock()


class UnsolvableError(Exception):
    """conda-forge answers, but has nothing that meets the specs on this platform."""


def install(specs: Sequence[str], cache: Path, mounted_at: str = PYTHON_PREFIX) -> Path:
    """A prefix in the cache that holds `specs`, with `mounted_at` as the path written into its files."""
    digest = hashlib.sha256(repr((sorted(specs), mounted_at, platform.machine(), _LAYOUT)).encode()).hexdigest()[:10]
    name = re.sub(r"[^a-z0-9.]+", "-", min(specs).lower()).strip("-.")
    target = cache / "conda" / f"{name}-{digest}"
    return store.build_once(target, lambda folder: _create(specs, folder, mounted_at, cache))


def solve(specs: Sequence[str], cache: Path) -> list[str]:
    """The packages that `install` would choose today, each as name=version=build."""
    import asyncio

    records = asyncio.run(_solve(specs, cache))
    return sorted(f"{record.name.normalized}={record.version}={record.build}" for record in records)


def _create(specs: Sequence[str], folder: Path, mounted_at: str, cache: Path) -> None:
    import asyncio

    import rattler
    from rattler.exceptions import InstallerError

    async def create() -> None:
        records = await _solve(specs, cache)
        size = sum(record.size or 0 for record in records)
        async with asyncio.timeout(_PATIENCE_SECONDS + size / _SLOWEST_BYTES_PER_SECOND):
            await rattler.install(
                records,
                folder,
                cache_dir=cache / "conda-packages",
                client=_connect(cache)[0],
                alternative_target_prefix=mounted_at,
                execute_link_scripts=False,
                show_progress=False,
            )

    try:
        asyncio.run(create())
    except (InstallerError, TimeoutError) as error:
        raise _fault(error, cache) from error
    finally:
        # The gateway keeps the channel's whole index in memory. Installs in progress hold on to it.
        _connection.cache_clear()
    # These records hold the channel's address, and a snippet can read the prefix.
    shutil.rmtree(folder / "conda-meta")


async def _solve(specs: Sequence[str], cache: Path) -> "list[RepoDataRecord]":
    import asyncio

    import rattler
    from rattler.exceptions import GatewayError, InvalidMatchSpecError, SolverError

    # One prefix serves both sandboxes, so it must not depend on how new the host is.
    system = {"__unix": "0", "__linux": "5", "__glibc": _OLDEST_GLIBC}
    virtual = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in system.items()
    ]
    channel = _mirror() or "conda-forge"
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            records = await rattler.solve([channel], specs, gateway=_connect(cache)[1], virtual_packages=virtual)
    except (SolverError, InvalidMatchSpecError) as error:
        raise UnsolvableError(f"conda-forge has no {', '.join(specs)} for this machine") from error
    except (GatewayError, TimeoutError) as error:
        raise _fault(error, cache) from error
    # Python depends on pip and pip on these two, but an environment holds its own, of the right date.
    unwanted = {"pip", "setuptools", "wheel"} - {re.split(r"[^\w-]", spec)[0] for spec in specs}
    return [record for record in records if record.name.normalized not in unwanted]


def _mirror() -> str:
    mirror = os.environ.get("REPROBOT_CONDA_MIRROR", "")
    return checked_address(mirror, "REPROBOT_CONDA_MIRROR") if re.search(r"^https?:|@", mirror) else mirror


def _connect(cache: Path) -> "tuple[Client, Gateway]":
    """One gateway for all threads, so that the channel's index is fetched once."""
    with _CONNECTING:
        return _connection(cache)


@functools.cache
def _connection(cache: Path) -> "tuple[Client, Gateway]":
    from rattler import Client, Gateway
    from rattler.networking.middleware import RetryMiddleware

    client = Client([RetryMiddleware(2)])
    return client, Gateway(cache_dir=(private_folder() if _mirror() else cache) / "conda-index", client=client)


def _fault(error: Exception, cache: Path) -> Exception:
    # rattler keeps the cause only as text.
    for number in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES):
        if os.strerror(number) in str(error):
            return store.unwritable(cache, os.strerror(number))
    cause = one_line(without_addresses(str(error))) or "no answer in time"
    return IndexUnreachableError(
        f"Cannot download from conda-forge ({cause}); check the network and proxy, or set REPROBOT_CONDA_MIRROR."
    )
