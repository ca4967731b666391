"""Finds which files a program reads and writes, from the paths that are written out in its code."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from reprobot.report.syntax import dotted, nodes_of

_READER = re.compile(
    r"load|load_(?:model|weights|img|workbook|svmlight_file|op_library|from_disk)|loadtxt|loadmat|genfromtxt|fromfile"
    r"|read|read_(?!sql|gbq|clipboard)\w+|imread|from_saved_model|from_keras_model_file|from_frozen_graph|Interpreter"
    r"|open_(?:mf)?dataset|\w+_from_directory|TFRecordDataset|TFSMLayer|InferenceSession|listdir|truetype"
)
_OPENER = re.compile(r"open|GFile|File|ZipFile")
_WRITER = re.compile(
    r"(?i:.*(?:save|write|dump|export|checkpoint|mkdir|makedirs|retrieve|extract|touch|system).*)|to_\w+"
)
_PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\~ -]{1,200}")
_NOT_A_PATH = re.compile(r"(?:tfds|hub|spacy|json|yaml|pickle|wn|nltk)\.load|.*\.from_pretrained|(?:sm|datasets)\..*")
"""Functions that are named like readers but take no file path, such as `tfds.load`."""
_HOME = r"(?:(?:[A-Z]:)?/(?:home|Users)/[\w.-]+|/root|/content)"
"""A home folder, such as /home/ann, C:/Users/ann or Colab's /content."""
_HOME_IN_STRING = re.compile(rf"(?<=[\"']){_HOME}(?=[/\"'])")
_PATH_KEYWORD = re.compile(r"path|file|dir|name")


class Paths(NamedTuple):
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    writes_unknown_paths: bool = False
    """Whether the code also writes to a computed path. Reads after that are not listed, as they may be of that file."""


@lru_cache(maxsize=32)
def paths_of(tree: ast.Module) -> Paths:
    """The paths that the code reads and writes. One that is passed to the code's own function counts as written."""
    constants = string_constants(tree)
    own = {node.name for node in nodes_of(tree) if isinstance(node, ast.FunctionDef)}
    read: list[str] = []
    written: list[str] = []
    writes_unknown_paths = False
    calls = (node for node in nodes_of(tree) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: call.lineno):
        function = dotted(call.func)
        name = function.rpartition(".")[2]
        arguments = [*call.args, *(each.value for each in call.keywords if _PATH_KEYWORD.search(each.arg or ""))]
        texts = [string_value(argument, constants) for argument in arguments]
        if _WRITER.fullmatch(name) or (_OPENER.fullmatch(name) and _opens_to_write(call)):
            written += filter(None, texts)
            writes_unknown_paths |= bool(arguments) and not any(texts) and not re.match(r"write|dump|to_", name)
        elif function in own:
            written += filter(None, texts)
        elif (_READER.fullmatch(name) or _OPENER.fullmatch(name)) and not (
            writes_unknown_paths or _NOT_A_PATH.fullmatch(function)
        ):
            read += [
                text
                for text in texts[:1]
                if text and _PATH.fullmatch(text) and not text.startswith(("/dev/", "/proc/"))
            ]
    return Paths(tuple(dict.fromkeys(read)), tuple(written), writes_unknown_paths)


def string_constants(tree: ast.Module) -> dict[str, str]:
    """The value of each name that is assigned a string literal."""
    return {
        node.targets[0].id: node.value.value
        for node in nodes_of(tree)
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Constant)
        if isinstance(node.value.value, str)
    }


def string_value(node: ast.expr, constants: dict[str, str]) -> str | None:
    """The string that an expression stands for: a literal, one of `constants`, or a path joined from those."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.Call) and dotted(node.func) in ("os.path.join", "Path", "pathlib.Path"):
        parts = [string_value(argument, constants) for argument in node.args]
        return posixpath.join(*filter(None, parts)) if parts and all(parts) else None
    return constants.get(node.id) if isinstance(node, ast.Name) else None


def _opens_to_write(call: ast.Call) -> bool:
    modes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    return any(not isinstance(mode, ast.Constant) or re.search("[wax]", str(mode.value)) for mode in modes)


def unwritten(read: Iterable[str], written: Iterable[str]) -> Iterator[str]:
    """The paths in `read` that nothing in `written` creates: not the path, a folder above it, or a file in it."""
    made = {_stem(path) for path in written}
    folders = {path.partition("/")[0] for path in made}
    for path in read:
        stem = _stem(path)
        parts = stem.split("/")
        is_made = stem in folders or any("/".join(parts[:depth]) in made for depth in range(1, len(parts) + 1))
        if not is_made and stem.strip("./"):
            yield path


def _stem(path: str) -> str:
    """The normalised path without its extension, because functions such as `np.save` add their own."""
    return posixpath.splitext(posixpath.normpath(path))[0]


def writes_to_home(code: str, paths: Paths) -> bool:
    """Whether the code writes under the reporter's home folder, which no other machine has."""
    is_named = any(re.match(_HOME, path) for path in paths.written)
    return is_named or (paths.writes_unknown_paths and bool(_HOME_IN_STRING.search(code)))


def without_home(code: str) -> str:
    """The code with `.` in place of the home folder at the start of each string."""
    return _HOME_IN_STRING.sub(".", code)


def home_folders(code: str, paths: Paths) -> list[str]:
    """The folders in the reporter's home that the code writes in and does not make, as `without_home` names them."""
    patterned = re.findall(rf"[\"']({_HOME}[\w./-]*/)[\w.-]*\{{", code)
    folders = {posixpath.dirname(path) for path in (*paths.written, *patterned) if re.match(_HOME, path)}
    moved = (re.sub(_HOME, ".", folder, count=1) for folder in folders.difference(paths.written))
    return sorted(folder for folder in moved if folder.startswith("./"))


def safe_path(name: str) -> str | None:
    """The name as a relative path that cannot leave the working folder, or None if it has unsafe characters."""
    path = posixpath.normpath(name.replace("\\", "/"))
    if path.startswith(("/", "..", "~")) or ":" in path:
        path = posixpath.basename(path)
    return path if re.fullmatch(r"(?!\.+$)[\w.][\w./-]{0,120}", path) else None
