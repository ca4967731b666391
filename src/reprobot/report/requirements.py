"""The other distributions that a program needs."""

import ast
import re
import tomllib
from collections.abc import Iterable, Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reprobot.report.known import LOCAL_MODULES, STANDARD_MODULES
from reprobot.report.syntax import dotted, imported_modules, nodes_of
from reprobot.report.text.shell import words_of
from reprobot.report.vocabulary import Vocabulary, distribution_of
from reprobot.requirement import safe_requirement

_PIP_INSTALL = re.compile(
    r"^[ \t]*+[!%$>]? ?(?:\S*python[\d.]* -m |uv )?pip[\d.]* (?:-q )?install ([^\n#;&|]*)", re.MULTILINE
)
"""A line such as `!pip install numpy==1.26`. The group is its arguments."""
_OPTIONS_WITH_VALUE = re.compile(r"-[rceift]|--(?:(?:extra-)?index-url|find-links|target|requirement|no-binary|python)")
_INSTALLERS = frozenset({"pip", "wheel", "uv", "virtualenv"})
_OWN_MODULE = re.compile(r"(?:my|your)(?!pyc?$|py_|sql|st_)|test_|custom_", re.IGNORECASE)
"""The start of a name that reporters give their own modules, such as `my_model` or `test_io`."""
_NOT_ON_THE_INDEX = ("google.colab",)


def script_metadata(code: str) -> tuple[list[str], str]:
    """The dependencies and the Python requirement in a PEP 723 header."""
    header = code.partition("# /// script\n")[2].partition("# ///")[0]
    if not header:
        return [], ""
    try:
        table = tomllib.loads(re.sub(r"(?m)^# ?", "", header[:20_000]))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError):
        return [], ""
    listed = table.get("dependencies")
    dependencies = [safe_requirement(str(each)) for each in listed] if isinstance(listed, list) else []
    return list(filter(None, dependencies)), str(table.get("requires-python", ""))


def requirements_in(text: str) -> Iterator[str]:
    """The requirements in the text's `pip install` lines and PEP 723 header."""
    for line in _PIP_INSTALL.findall(text):
        words = words_of(line[:1000])
        for before, word in zip(["", *words], words, strict=False):
            if not _OPTIONS_WITH_VALUE.fullmatch(before) and (requirement := safe_requirement(word)):
                yield requirement
    yield from script_metadata(text)[0]


def name_of(requirement: str) -> str:
    """The canonical name of a requirement's distribution: `scikit-learn` for `Scikit_Learn>=1`."""
    return canonicalize_name(Requirement(requirement).name)


def needed_modules(tree: ast.Module) -> set[str]:
    """The modules that the code imports, except the standard library and those guarded by `except ImportError`."""
    optional = {
        module
        for node in nodes_of(tree)
        if isinstance(node, ast.Try) and any(_catches_import_error(handler) for handler in node.handlers)
        for statement in node.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for module in imported_modules(statement)
    }
    return {module for module in imported_modules(tree) if module.partition(".")[0] not in STANDARD_MODULES} - optional


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    return handler.type is not None and dotted(handler.type) in ("ImportError", "ModuleNotFoundError")


def is_reporters_own(module: str) -> bool:
    """Whether the module is likely to exist only on the reporter's machine, and so must not be installed."""
    top = module.partition(".")[0]
    return top in LOCAL_MODULES or bool(_OWN_MODULE.match(top)) or module.startswith(_NOT_ON_THE_INDEX)


def requirements_of(
    modules: Iterable[str], code: str, stated_requirements: Iterable[str], vocabulary: Vocabulary
) -> tuple[str, ...]:
    """What to install besides the package.

    That is the distributions of `modules`, the profile's optional ones that `code` needs, and the stated ones.
    """
    names = [distribution_of(module) for module in sorted(modules) if not vocabulary.owns(module)]
    names += [name for name, pattern in vocabulary.reading.optional.items() if re.search(pattern, code)]
    found = {name_of(requirement): requirement for requirement in filter(None, map(safe_requirement, names))}
    for requirement in stated_requirements:
        name = name_of(requirement)
        if name.startswith("opencv-"):
            found.pop(distribution_of("cv2"), None)
        # An exact version is a pin, which binds only the reported release.
        found[name] = requirement.partition("==")[0].rstrip(",")
    return tuple(
        requirement
        for name, requirement in found.items()
        if name not in _INSTALLERS and name not in STANDARD_MODULES and not vocabulary.owns(name.replace("-", "_"))
    )
