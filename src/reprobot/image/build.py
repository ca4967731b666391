"""Builds a row's image on the engine. No step of the build runs anything, so no third-party code runs either."""

import tempfile
from pathlib import Path

from docker import APIClient

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.image.context import write_archive
from reprobot.image.row import InstalledRow
from reprobot.sandbox import engine
from reprobot.text import one_line


def build_image(api: APIClient, row: InstalledRow, base_image: str, tag: str, cache: Path) -> None:
    # The archive can be large and /tmp can be held in memory, so it goes in the cache.
    with tempfile.TemporaryFile(dir=cache) as archive:
        with store.writing(cache):
            write_archive(row, base_image, archive)
            archive.seek(0)
        with engine.as_sandbox_errors():
            events = api.build(
                fileobj=archive,
                custom_context=True,
                tag=tag,
                forcerm=True,
                rm=True,
                decode=True,
                use_config_proxy=False,
            )
            errors = [event["error"] for event in events if "error" in event]
    if errors:
        raise SandboxError(f"The image could not be built ({one_line(errors[0], 300)}).")
