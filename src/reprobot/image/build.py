"""Builds a row's image on the engine. No step of the build runs anything, so no third-party code runs either."""

import os
import tarfile
import tempfile
from pathlib import Path

from docker import APIClient

from reprobot import store
from reprobot.errors import SandboxError
from reprobot.image.context import write_context
from reprobot.image.row import Row
from reprobot.sandbox import engine
from reprobot.text import one_line


def build_image(api: APIClient, row: Row, base_image: str, tag: str, cache: Path) -> None:
    # In the cache, where hard links to an environment work, and which is not held in memory as /tmp can be.
    with tempfile.TemporaryFile(dir=cache) as archive:
        with store.writing(cache), tempfile.TemporaryDirectory(dir=cache, prefix=".image-") as folder:
            write_context(row, base_image, Path(folder), copy=os.link)
            with tarfile.open(fileobj=archive, mode="w") as tar:
                tar.add(folder, ".")
        archive.seek(0)
        with engine.talking():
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
