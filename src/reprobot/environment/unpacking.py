"""Unpacks a wheel. It is a stranger's data: nothing in it runs, and no path leaves the folder."""

import configparser
import os
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from isal import igzip_lib, isal_zlib

from reprobot.environment.layout import SHEBANG, SITE

_CHUNK = 1 << 17
_MOST_FILES = 200_000
_YEAR_2001 = 1_000_000_000
_SCHEMES = {"purelib": f"{SITE}/", "platlib": f"{SITE}/", "scripts": "bin/", "data": "data/"}
_MALFORMED: Any = (zipfile.BadZipFile, isal_zlib.error, struct.error, ValueError, NotImplementedError)
_LOCAL_HEADER = struct.Struct("<26xHH")


class BadWheelError(Exception):
    pass


def unpack(wheel: Path, folder: Path, omit: tuple[str, ...]) -> None:
    """Writes the wheel's files to `folder`, except those below the `omit` paths.

    A file's time of change is made from its checksum. Python ties bytecode to that time and the size, so the bytecode
    of a source file also holds for the same file in another release.
    """
    try:
        with wheel.open("rb") as file:
            members = _members(zipfile.ZipFile(file).infolist(), omit, wheel.stat().st_size)
            for parent in {path.rpartition("/")[0] for path in members}:
                (folder / parent).mkdir(parents=True, exist_ok=True)
            for path, member in members.items():
                executable = path.startswith("bin/") or member.external_attr >> 16 & 0o100
                chunks, modified = _content(file.fileno(), member), _YEAR_2001 + member.CRC % 2**29
                _write(f"{folder}/{path}", _script(chunks) if path.startswith("bin/") else chunks, executable, modified)
        write_entry_points(folder / SITE, folder / "bin")
    except _MALFORMED as error:
        raise BadWheelError(str(error)) from error
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise BadWheelError("it lists one path as both a file and a folder") from error


def write_entry_points(site: Path, scripts: Path) -> None:
    for listing in site.glob("*.dist-info/entry_points.txt"):
        for name, module, attribute in _entry_points(listing.read_text(errors="replace")):
            code = f"import sys\nfrom {module} import {attribute.partition('.')[0]}\n"
            code += f'if __name__ == "__main__":\n    sys.exit({attribute}())\n'
            scripts.mkdir(exist_ok=True)
            (scripts / name).write_bytes(SHEBANG + code.encode())
            (scripts / name).chmod(0o755)


def _entry_points(text: str) -> Iterator[tuple[str, str, str]]:
    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(re.sub(r"(?m)^[ \t]+", "", text))
    except configparser.Error:
        return
    for section in {"console_scripts", "gui_scripts"}.intersection(parser.sections()):
        for name, value in parser.items(section):
            target = re.match(r"([\w.]+)\s*:\s*([\w.]+)", value)
            if target and re.fullmatch(r"\w[\w.+-]{0,100}", name):
                yield name, target[1], target[2]


def _members(listed: list[zipfile.ZipInfo], omit: tuple[str, ...], packed: int) -> dict[str, zipfile.ZipInfo]:
    """The wheel's files by the path to write each to. Raises BadWheelError for an unsafe path or an absurd size."""
    if len(listed) > _MOST_FILES or sum(member.file_size for member in listed) > 200_000_000 + 20 * packed:
        raise BadWheelError("it unpacks to far more than any real wheel of its size")
    omitted = tuple(f"{SITE}/{path}" for path in omit)
    members = {}
    for member in listed:
        if member.is_dir():
            continue
        parts = [part for part in member.filename.split("/") if part != "."]
        if not parts or ".." in parts or not parts[0]:
            raise BadWheelError("it holds a path that leads outside it")
        if len(member.filename.encode()) > 1000 or any(len(part.encode()) > 200 for part in parts):
            raise BadWheelError("it holds a path that is too long")
        if not (parts[0].endswith(".data") and len(parts) > 2):
            path = f"{SITE}/{'/'.join(parts)}"
        elif parts[1] in _SCHEMES:
            path = _SCHEMES[parts[1]] + "/".join(parts[2:])
        else:
            continue
        if not path.startswith(omitted):
            members[path] = member
    return members


def _content(archive: int, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The file's bytes, in chunks. This is most of the cost of a large package, and twice as fast as zipfile."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadWheelError("it is packed in an unusual way")
    header = os.pread(archive, _LOCAL_HEADER.size, member.header_offset)
    start = member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(header))
    end = start + member.compress_size
    packed = (os.pread(archive, min(_CHUNK, end - position), position) for position in range(start, end, _CHUNK))
    size = checksum = 0
    for chunk in _inflated(packed) if member.compress_type == zipfile.ZIP_DEFLATED else packed:
        size += len(chunk)
        if size > member.file_size:
            break
        checksum = isal_zlib.crc32(chunk, checksum)
        yield chunk
    if (size, checksum) != (member.file_size, member.CRC):
        raise BadWheelError("a file in it is damaged")


def _inflated(packed: Iterator[bytes]) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor()
    while not inflater.eof:
        chunk = next(packed, None) if inflater.needs_input else b""
        if chunk is None:
            return
        yield inflater.decompress(chunk, 4 * _CHUNK)


def _script(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks of a script, with `#!python` replaced by the environment's Python."""
    first = next(chunks, b"")
    yield SHEBANG + first.partition(b"\n")[2] if first.startswith(b"#!python") else first
    yield from chunks


def _write(path: str, chunks: Iterator[bytes], executable: object, modified: int) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755 if executable else 0o644)
    try:
        for chunk in chunks:
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
        os.utime(descriptor, (modified, modified))
    finally:
        os.close(descriptor)
