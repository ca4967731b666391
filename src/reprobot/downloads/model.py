from msgspec import Struct


class Download(Struct, frozen=True):
    """A file that the host fetched for a script."""

    url: str
    size: int
    sha256: str


class Answer(Struct, frozen=True):
    """What a host said to one URL. "There is no such file" is an answer too."""

    download: Download
    status: int
    headers: dict[str, str]
