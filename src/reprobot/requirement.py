"""Checks a requirement from a report or a comment. Nothing else of a stranger's may reach an installer's arguments."""

from packaging.requirements import InvalidRequirement, Requirement

_ARCHIVES = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".zst", ".lz", ".tlz", ".lzma")


def safe_requirement(text: str) -> str | None:
    """The name, extras and version specifier in `text`, or None if it is or holds a URL, path or option."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    # uv reads a name that ends like an archive as a path, and `===` takes any text.
    if requirement.url or requirement.name.lower().endswith(_ARCHIVES):
        return None
    if any(specifier.operator == "===" for specifier in requirement.specifier):
        return None
    requirement.marker = None
    return str(requirement)
