"""A base image for the tests, also where no registry can be reached."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.sandbox import engine

HOME_MADE = "reprobot-test-base:bookworm"


def find_or_make_base_image(cache):
    with contextlib.closing(engine.connect()) as api, store.locked(cache / "test-base-image"):
        if chosen := os.environ.get("REPROBOT_BASE_IMAGE"):
            return chosen
        for name in (engine.DEFAULT_BASE_IMAGE, HOME_MADE):
            if engine.find_image(api, name):
                return name
        if os.geteuid() == 0 and shutil.which("debootstrap"):
            make_base_image(api, HOME_MADE)
            return HOME_MADE
        try:
            engine.get_image(api, engine.DEFAULT_BASE_IMAGE)
        except engine.PullError as error:
            raise SandboxError("no base image can be pulled, and making one takes root and debootstrap") from error
        return engine.DEFAULT_BASE_IMAGE


def make_base_image(api, name):
    with tempfile.TemporaryDirectory() as folder:
        root, archive = Path(folder, "root"), Path(folder, "root.tar")
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", root], check=True, capture_output=True)
        subprocess.run(["tar", "-C", root, "--exclude=*.deb", "-cf", archive, "."], check=True)
        repository, tag = name.split(":")
        api.import_image_from_file(str(archive), repository=repository, tag=tag)
