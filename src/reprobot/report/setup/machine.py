"""The reporter's Python, system, GPU, backend and other packages."""

import re
from collections.abc import Iterable, Iterator, Sequence

from packaging.utils import canonicalize_name
from packaging.version import Version

from reprobot.report.known import NOT_DISTRIBUTIONS, WELL_KNOWN
from reprobot.report.model import System
from reprobot.report.piece import Piece, lines_of
from reprobot.report.requirements import name_of, script_metadata
from reprobot.report.setup.fields import Field, plain_line
from reprobot.report.setup.mentions import PYTHON_BUILD, VERSION, normal_version, versions_in
from reprobot.report.setup.versions import bare_versions
from reprobot.report.vocabulary import Vocabulary, distribution_of

_MINOR = r"(2\.[67]|3\.(?:1\d|\d))(?!\d)"
_PYTHON_LABEL = re.compile(r"(?:c?python3?|py)(?:[ _]versions?)?(?: used| in use)?|sys\.version")
_PYTHON_PATTERNS = (
    PYTHON_BUILD,
    re.compile(r"version_info\(major=(\d), minor=(\d{1,2})"),
    re.compile(
        r"(?<![\w.-])(?:(?<![/\\])|(?=\w+ ))(?:c?python|py)(?: version)?(?: is)?[ :=(]{0,4}v?"
        rf"{_MINOR}(?!\S{{0,20}}[/\\])",
        re.IGNORECASE,
    ),
    re.compile(rf"(?<![\w.]){_MINOR}\.\d+\** python\b", re.IGNORECASE),
    re.compile(rf"[/\\]python[/\\@-]?{_MINOR}", re.IGNORECASE),
    re.compile(r"[/\\]Python(3)(\d{1,2})(?:-32)?[/\\]"),
)
"""Ways in which a text gives Python's version, most reliable first. The groups, joined by dots, are the version."""
_SYSTEMS: dict[System, str] = {
    "Linux": r"linux|ubuntu|debian|centos|fedora|red ?hat|rhel|\bwsl|colab|\barch\b|manjaro|suse",
    "Windows": r"\bwindows(?! (?:subsystem|\d* ?wsl))|\bwin ?(?:32|64|7|10|11)\b|MSC v\.",
    "macOS": r"\bmac ?os|\bos ?x\b|darwin|\bmac\b|macbook",
}
_SYSTEM = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SYSTEMS.items()), re.IGNORECASE)
_SYSTEM_LABEL = re.compile(r"\bos\b|operating system|platform|^machine$|^system$")
_GPU = re.compile(
    r"\b(?:(?:nvidia|geforce|tesla|quadro) )*(?:[gr]tx ?a?\d{3,4}(?: ?ti)?|titan \w+|[ahvp]100|[hb]200|gv100|k80"
    r"|a10g?|l40s?|t4|l4)\b",
    re.IGNORECASE,
)
_NO_GPU = re.compile(r"\W*(?:n/?a\b|no\b|none|not|_no response_|nil|unknown|irrelevant|$)|.*\bcpu\b", re.IGNORECASE)
"""An answer which says that no GPU is used, such as `N/A`."""
_BACKEND = re.compile(
    r"KERAS_BACKEND\W{1,8}(tensorflow|jax|torch)|backend\W{1,5}(?:is )?(tensorflow|jax|(?:py)?torch)\b"
    r"|\b(tensorflow|jax|(?:py)?torch)`? backend",
    re.IGNORECASE,
)
_NAMED_VERSION = re.compile(rf"(?<![\w./-])([A-Za-z][\w-]{{1,30}}?)(?: version)?(?:==| v?|: )({VERSION})")
"""A name and a version in a sentence, such as `scipy 1.11.4`."""
_PLAIN_WORDS = frozenset({"after", "and", "before", "for", "from", "in", "on", "since", "to", "using", "with"})
_PIN = re.compile(rf"\W*(?:version\W*)?v?({VERSION})(?:\W*$|\s{{2,}}|\s+(?:py|h[\da-f]{{6}}|\())", re.IGNORECASE)
"""A field's value that is only a version, or a version and a conda build, such as `1.26.4 py311h64a7726_0`."""


def find_python(title: str, fields: Sequence[Field], pieces: Sequence[Piece]) -> str | None:
    """The reporter's Python as major and minor version, such as "3.11"."""
    for field in fields:
        if _PYTHON_LABEL.fullmatch(field.label) and (found := re.search(rf"(?<![\d.]){_MINOR}", field.value[:60])):
            return found[1]
    for piece in pieces:
        if required := re.search(rf"(?:==|~=) ?{_MINOR}", script_metadata(piece.text)[1]):
            return required[1]
    text = "\n".join(
        [title, *(piece.text for piece in pieces if piece.role == "environment"), *(piece.text for piece in pieces)]
    )
    for pattern in _PYTHON_PATTERNS:
        if found := pattern.search(text):
            return ".".join(found.groups())
    for field in fields:
        if field.is_heading and "python" in field.label and "version" in field.label:
            for version in versions_in(field.value):
                if version.startswith("3.") and version not in bare_versions(field):
                    return ".".join(version.split(".")[:2])
    return None


def find_system(fields: Sequence[Field], pieces: Sequence[Piece]) -> System | None:
    answers = [field.value[:200] for field in fields if _SYSTEM_LABEL.search(field.label)]
    stated = [piece.text for piece in pieces if piece.role == "environment"]
    said = [plain_line(line) for line in lines_of(piece for piece in pieces if piece.kind == "prose")]
    for text in answers + stated + said:
        if found := _SYSTEM.search(text):
            return next(system for system in _SYSTEMS if found[system])
    output = "\n".join(piece.text for piece in pieces if piece.kind in ("output", "prose"))
    if re.search(r"\b[A-Za-z]:\\\w|\\site-packages\\", output):
        return "Windows"
    return "macOS" if "/Users/" in output else "Linux" if "/home/" in output else None


def find_gpu(fields: Sequence[Field], pieces: Sequence[Piece]) -> str | None:
    for field in fields:
        if re.fullmatch(r"gpus?(?: models?(?: and \w+)?| \d)?", field.label) and field.value:
            answer = field.value.partition("\n")[0][:80]
            return None if _NO_GPU.match(answer) else answer
    found = next(filter(None, (_GPU.search(piece.text) for piece in pieces if piece.kind in ("prose", "output"))), None)
    return found[0] if found else None


def find_backend(pieces: Sequence[Piece]) -> str | None:
    """The Keras backend that the code or, failing that, the text names."""
    for piece in sorted(pieces, key=lambda piece: piece.kind != "python"):
        if found := _BACKEND.search(piece.text):
            return found[found.lastindex or 0].lower().removeprefix("py")
    return None


def find_pins(
    fields: Sequence[Field], pieces: Sequence[Piece], stated_requirements: Iterable[str], vocabulary: Vocabulary
) -> dict[str, str]:
    """The reporter's exact versions of other distributions, by name. Development and local builds are left out."""
    pins: dict[str, str] = {}
    for name, text in _named_versions(fields, pieces, stated_requirements):
        version = normal_version(text)
        distribution = distribution_of(name) if name != "pytorch" else "torch"
        is_release = version and not Version(version).is_devrelease and not Version(version).local
        if (
            version
            and is_release
            and distribution not in NOT_DISTRIBUTIONS | _PLAIN_WORDS
            and distribution not in vocabulary.names
        ):
            pins.setdefault(distribution, version)
    return pins


def _named_versions(
    fields: Sequence[Field], pieces: Sequence[Piece], stated_requirements: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each name with a version, from fields, exact requirements and sentences, in that order."""
    for field in fields:
        name = re.sub(r"[ _]version$", "", field.label)
        found = _PIN.match(field.value.partition("\n")[0])
        # "numpy 1.26" is a series, and `loss: 0.25` is no package.
        if found and re.fullmatch(r"[a-z][\w-]+", name) and re.match(r"==|\D*+(?:\d+\.\d+\.\d|20\d\d\.)", found[0]):
            yield name, found[1]
        elif field.is_heading and "/" in field.label:
            names = [name for name in re.findall(r"\w+", field.label) if name in WELL_KNOWN]
            yield from zip(names, bare_versions(field), strict=False)
    for requirement in stated_requirements:
        if exact := re.search(r"==([\w.]+)$", requirement):
            yield name_of(requirement), exact[1]
    for piece in pieces:
        if piece.kind == "prose":
            for name, version in _NAMED_VERSION.findall(piece.text):
                if canonicalize_name(name) in WELL_KNOWN and version.count(".") > 1:
                    yield name.lower(), version
