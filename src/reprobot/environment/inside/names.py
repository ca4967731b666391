"""Prints, as JSON, the public module that has each wanted name. Its argument lists the packages and the names."""

import importlib
import inspect
import json
import sys
from pathlib import Path

_NOT_PUBLIC = {"compat", "conftest", "examples", "externals", "setup", "test", "tests", "vendor", "vendored"}
_DEEPEST = 4


def main() -> None:
    packages, wanted = json.loads(sys.argv[1])
    homes: dict[str, str | None] = {}
    level = [(name, "") for name in packages]
    for _ in range(_DEEPEST):
        for name in set(wanted) - set(homes):
            found: dict[int, tuple[bool, str]] = {}
            for module, source in level:
                if not source or name in source or "import *" in source or "__getattr__" in source:
                    for identity, home in _offer(module, name, wanted[name]).items():
                        found[identity] = min(home, found.get(identity, home))
            # The shortest path wins. Two different things of that name at one depth leave it open.
            if found:
                homes[name] = next(iter(found.values()))[1] if len(found) == 1 else None
        level = [child for module, _ in level for child in _children(module)] if set(wanted) - set(homes) else []
    for name in set(wanted) - set(homes):
        homes[name] = "typing" if name in importlib.import_module("typing").__all__ else None
    print("\n" + json.dumps({name: home for name, home in homes.items() if home}))


def _offer(module_name: str, name: str, attributes: "list[str]") -> "dict[int, tuple[bool, str]]":
    """By the identity of what the module has under that name: whether it only borrows that, and its own name."""
    try:
        module = __import__(module_name, fromlist=[name])
        value = getattr(module, name)
    except (Exception, SystemExit):
        return {}
    origin = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
    is_own = name in getattr(module, "__all__", ()) or origin.partition(".")[0] == module_name.partition(".")[0]
    # A function has no `fit`, and `model.fit()` is about the reporter's variable.
    fits = (callable(value) or inspect.ismodule(value)) and all(hasattr(value, each) for each in attributes)
    return {id(value): (not origin.startswith(module_name), module_name)} if is_own and fits else {}


def _children(module: str) -> "list[tuple[str, str]]":
    """Its public modules with their source. Importing them all would take too long."""
    top, *rest = module.split(".")
    children = []
    for root in getattr(sys.modules.get(top), "__path__", ()):
        folder = Path(root, *rest)
        for path in sorted([*folder.glob("*.py"), *folder.glob("*/__init__.py")]):
            name = path.stem if path.parent == folder else path.parent.name
            if name.isidentifier() and name[0] != "_" and name not in _NOT_PUBLIC:
                children.append((f"{module}.{name}", path.read_text("utf-8", "replace") or " "))
    return children


if __name__ == "__main__":
    main()
