from msgspec import Struct


class Download(Struct, frozen=True):
    """A file that the host fetched for a script."""

    url: str
    size: int
    sha256: str


class HostAnswer(Struct, frozen=True):
    """A host's response to one URL. A 404 is kept and served too."""

    download: Download
    status: int
    headers: dict[str, str]
