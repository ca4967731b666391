"""Where files may be downloaded from."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import unquote

DEFAULT_HOSTS = (
    # Hugging Face
    "huggingface.co",
    "*.huggingface.co",
    "*.hf.co",
    # Keras
    "storage.googleapis.com/tensorflow/",
    "storage.googleapis.com/keras-applications/",
    "storage.googleapis.com/download.tensorflow.org/",
    "s3.amazonaws.com/img-datasets/",
    "s3.amazonaws.com/keras-datasets/",
    "s3.amazonaws.com/text-datasets/",
    "*.cs.toronto.edu",
    # torchvision
    "download.pytorch.org/models/",
    "ossci-datasets.s3.amazonaws.com",
    "fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    # scikit-learn
    "ndownloader.figshare.com",
    "s3-eu-west-1.amazonaws.com/pfigshare-u-files/",
    "openml.org",
    "*.openml.org",
)
HOST = r"(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:(?:/[\w.~-]+)+/)?"
"""The pattern of one entry in a list of hosts: `example.org`, `*.example.org` or `example.org/data/`."""

_PLAIN_URL = re.compile(r"https?://([a-z0-9.-]{1,250})(/[!-~]{0,4000})?")


def is_listed(url: str, hosts: Iterable[str]) -> bool:
    """Whether one of `hosts` allows the URL. None allows a port, a password, or `..` in the path."""
    found = _PLAIN_URL.fullmatch(url)
    path = (found[2] or "/").partition("?")[0] if found else ""
    if not found or ".." in re.split(r"[/\\]", unquote(path)):
        return False
    entries = (entry.partition("/") for entry in hosts)
    return any(fnmatchcase(found[1], name) and path.startswith(f"/{folder}") for name, _, folder in entries)
