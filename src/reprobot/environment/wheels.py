"""The store of unpacked wheels. Each is fetched or built once, and shared by every environment that holds it."""

import contextlib
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from reprobot.cache import folders, records, store
from reprobot.catalog.client import Client, TooLargeError
from reprobot.catalog.model import Build
from reprobot.environment.layout import SITE
from reprobot.environment.model import Artifact, UnavailableError
from reprobot.environment.resolver_input import Families
from reprobot.environment.uv import Stub
from reprobot.errors import UsageError
from reprobot.requirement import safe_requirement
from reprobot.text import one_line

_METADATA = re.compile(rf"{SITE}/[^/]+\.dist-info/METADATA")
_LARGEST_FILE = 4_000_000_000
_LARGEST_SOURCE = 200_000_000
_UNKNOWN_VERSION = "9999.0"
"""The version of a checkout with no tags. It is high, to meet any "at least" of a script or a dependency."""

Builder = Callable[[Artifact, Path, str, str | None], bytes]
"""Makes an artifact's wheel, given the folder that holds its archive, the Python, and for a commit a version."""


class Unpacked(Struct, frozen=True):
    artifact: Artifact
    path: Path
    """The folder that the artifact is unpacked to."""
    contents: folders.Contents


class Wheels:
    def __init__(self, cache: Path, client: Client, families: Families, build: Builder, package: str) -> None:
        self._package = package
        self._cache = cache
        self._client = client
        self._families = families
        self._build = build
        self._failed: dict[Path, UnavailableError] = {}

    def path(self, artifact: Artifact, python: str) -> Path:
        # The package under test is always compiled, and a dependency only if it does not build otherwise.
        built_on = (python, artifact.name == self._package) if artifact.is_source else None
        key = records.digest(artifact.digest or artifact.location, built_on, self._families.of(artifact.name).omit)
        return self._cache / "wheels" / f"{artifact.name}-{key}"

    def fetch(self, artifact: Artifact, python: str) -> Unpacked:
        """Downloads or builds the artifact and unpacks it, unless that is done. The caller holds its `path`."""
        path = self.path(artifact, python)

        def fill(folder: Path) -> None:
            if path in self._failed:
                raise self._failed[path]
            try:
                self._fill(artifact, python, folder)
            except UnavailableError as error:
                self._failed[path] = error
                raise

        return Unpacked(artifact, path, folders.ensure(path, fill))

    def describe(self, artifact: Artifact, python: str) -> Stub:
        """A stub with the artifact's version and requirements, read from its unpacked wheel."""
        from packaging.metadata import parse_email

        with folders.hold(self.path(artifact, python)):
            unpacked = self.fetch(artifact, python)
            found = [
                path for path, (size, _) in unpacked.contents.items() if _METADATA.fullmatch(path) and size < 10**7
            ]
            fields, _ = parse_email((unpacked.path / min(found)).read_bytes() if found else b"")
        try:
            version = str(Version(fields.get("version", "")))
            requires = [_requirement(text) for text in fields.get("requires_dist", [])]
        except (InvalidVersion, InvalidRequirement):
            raise UnavailableError(f"the metadata of {_title(artifact)} is malformed") from None
        if not (
            artifact.has_version or canonicalize_name(fields.get("name", "")) in self._families.of(artifact.name).names
        ):
            raise UnavailableError(f"it builds {one_line(fields.get('name', ''), 60)}, not {artifact.name}")
        return Stub(
            artifact=artifact if artifact.has_version else replace(artifact, version=version),
            version=version,
            requires=tuple(str(requirement) for requirement in requires if safe_requirement(str(requirement))),
            extras=tuple(canonicalize_name(extra) for extra in fields.get("provides_extra", []) if extra.isprintable()),
        )

    def hashed(self, artifact: Artifact) -> Artifact:
        """The artifact with its SHA-256, which takes a download if the index gives none."""
        if artifact.digest:
            return artifact
        with store.writing(Path(tempfile.gettempdir())), tempfile.NamedTemporaryFile(prefix="reprobot-") as file:
            return replace(artifact, digest=self._download(artifact, Path(file.name)))

    def _fill(self, artifact: Artifact, python: str, folder: Path) -> None:
        from reprobot.environment.unpacking import BadWheelError, unpack

        with self._wheel(artifact, python, folder / ".incoming") as wheel:
            try:
                unpack(wheel, folder, self._families.of(artifact.name).omit)
            except BadWheelError as error:
                raise UnavailableError(f"the wheel of {_title(artifact)} cannot be installed: {error}") from None
        folders.seal(folder)

    @contextlib.contextmanager
    def _wheel(self, artifact: Artifact, python: str, scratch: Path) -> Iterator[Path]:
        scratch.mkdir()
        file = scratch / "archive"
        if artifact.kind == "local":
            if _sha256(Path(artifact.location)) != artifact.digest:
                raise UnavailableError(f"{artifact.location} changed during the run")
        elif not artifact.has_version:
            file.write_bytes(self._build(artifact, scratch, python, self._export(artifact, file)))
        else:
            self._download(artifact, file)
            if artifact.kind == "source":
                file.write_bytes(self._build(artifact, scratch, python, None))
        yield Path(artifact.location) if artifact.kind == "local" else file
        file.unlink(missing_ok=True)
        scratch.rmdir()

    def _export(self, artifact: Artifact, file: Path) -> str | None:
        """Writes a checkout or commit to `file` as a source archive, and gives the version to build it as."""
        from reprobot.catalog import checkouts
        from reprobot.catalog.commits import export

        if artifact.kind == "checkout":
            folder = Path(artifact.location)
            version = checkouts.write_archive(folder, files := checkouts.files_of(folder), file)
            if checkouts.digest_of(folder, files) != artifact.digest:
                raise UnavailableError(f"{folder} changed during the run")
            # A source archive from the index tells its own version.
            return version or (None if "PKG-INFO" in files else _UNKNOWN_VERSION)
        commit = Build(artifact.name, artifact.version, "commit", location=artifact.location, revision=artifact.digest)
        if version := export(commit, file, self._cache):
            return version
        raise UnavailableError(f"the repository has no commit {artifact.digest}")

    def _download(self, artifact: Artifact, file: Path) -> str:
        most = _LARGEST_SOURCE if artifact.kind == "source" else _LARGEST_FILE
        try:
            digest = self._client.download(artifact.location, file, artifact.digest, most)
        except TooLargeError:
            raise UnavailableError(f"{_title(artifact)} is larger than {most // 10**6} MB") from None
        if digest is None:
            raise UnavailableError(f"the index no longer has {_title(artifact)}")
        return digest


def local_artifact(name: str, build: Build) -> Artifact:
    from reprobot.catalog import checkouts

    path = Path(build.location or "")
    if path.is_dir():
        if checkouts.is_too_large(path, files := checkouts.files_of(path)):
            raise UnavailableError(f"it is too large to build: {checkouts.LIMITS}")
        return Artifact(name, build.version, "checkout", str(path), checkouts.digest_of(path, files))
    return Artifact(name, str(parse_wheel_filename(path.name)[1]), "local", str(path), _sha256(path))


def _requirement(text: str) -> Requirement:
    """Parses a requirement. A specifier that is no longer valid, as in `pytz>=2011k`, is dropped."""
    with contextlib.suppress(InvalidRequirement):
        return Requirement(text)
    return Requirement(re.sub(r"[(<>=!~][^;]*", "", text, count=1))


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _title(artifact: Artifact) -> str:
    return f"{artifact.name} {artifact.version}"
