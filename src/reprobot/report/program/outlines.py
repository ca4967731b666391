"""Works out which snippets and commands belong together."""

import re
from collections.abc import Iterator, Sequence

from reprobot.report.known import IMPORTS
from reprobot.report.piece import Piece
from reprobot.report.program.assemble import Outline, SnippetGroup
from reprobot.report.program.commands import ShellCommand, paths_read
from reprobot.report.program.obstacles import does_something, has_tests
from reprobot.report.program.paths import paths_of, unwritten
from reprobot.report.program.snippets import Snippet, make_snippet

_NEW_PROCESS = re.compile(
    r"\b(?:separate|another|new|second|fresh) (?:\w+ )?(?:script|process|session|file|interpreter)"
)
"""A caption that starts a new process, such as `in a separate script`."""
_PROJECT_SCRIPTS = ("setup.py", "manage.py", "configure.py", "runtests.py")
"""Scripts that belong to a checkout, so that a snippet with no name is never taken for one."""


def _with_its_setup(snippet: Snippet, snippets: Sequence[Snippet]) -> tuple[Snippet, ...]:
    """The snippet, after the others that define what it uses."""
    earlier = [other for other in snippets if other.index < snippet.index and not _is_module(other, snippets)]
    chain = [snippet]
    needed = set(snippet.undefined)
    for other in reversed(earlier):
        if needed & other.defined or _prepares(other, chain[0], needed):
            chain.insert(0, other)
            needed = (needed - other.defined - other.imports.keys()) | set(other.undefined)
    # Helpers are sometimes given after the code that uses them.
    for other in snippets:
        if other.index > snippet.index and needed & other.defined and other.tree and not does_something(other.tree):
            chain.insert(0, other)
            needed -= other.defined
    return tuple(chain)


def _prepares(other: Snippet, first: Snippet, needed: set[str]) -> bool:
    """Whether `other` should run before `first` though it defines none of the `needed` names.

    It may import them, or act on them, as `model.compile()` does.
    """
    is_adjacent = first.index - other.index <= 2 and other.piece.role != "aside"
    if not other.tree or not is_adjacent or re.search(r"work|instead|\bor\b|\bbut\b|if I", first.piece.caption, re.I):
        return False
    if needed & other.imports.keys() and (not does_something(other.tree) or _continues(other, first)):
        return True
    if re.search(r"work|fail|raise|error", other.piece.caption, re.IGNORECASE):
        return False
    return bool((needed & set(other.undefined)) - IMPORTS.keys()) and not other.piece.prompts


def _continues(other: Snippet, snippet: Snippet) -> bool:
    """Whether `snippet` continues `other`: its caption says "then", or it reads a file that `other` writes."""
    if _NEW_PROCESS.search(snippet.piece.caption):
        return False
    is_next = re.search(r"\b(?:then|next|after(?:wards)?|followed by|finally)\b", snippet.piece.caption, re.IGNORECASE)
    return bool(is_next) or len(_missing_files(SnippetGroup((other, snippet)))) < len(
        _missing_files(SnippetGroup((snippet,)))
    )


def _module_name(snippet: Snippet) -> str:
    return snippet.piece.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _is_module(snippet: Snippet, snippets: Sequence[Snippet]) -> bool:
    """Whether the snippet is a file to be imported, and not a script to be run."""
    name = _module_name(snippet)
    if name.rpartition(".")[2] in ("conftest", "conf") or snippet.piece.name.endswith("__init__.py"):
        return True
    if "/" in snippet.piece.name and any(
        other.piece.name == f"{snippet.piece.name.rpartition('/')[0]}/__init__.py" for other in snippets
    ):
        return not (snippet.tree and has_tests(snippet.tree))
    imported = (module for other in snippets if other is not snippet for module in other.modules)
    return bool(name) and any(
        f".{name}.".startswith(f".{module}.") or name.endswith(f".{module}") for module in imported
    )


def _script(snippet: Snippet, snippets: Sequence[Snippet]) -> SnippetGroup:
    return SnippetGroup(_with_its_setup(snippet, snippets), snippet.piece.name)


def _modules_for(steps: Sequence[SnippetGroup | ShellCommand], snippets: Sequence[Snippet]) -> dict[str, SnippetGroup]:
    """The named files that the steps import or mention, as with a settings module."""
    used = [snippet for step in steps if isinstance(step, SnippetGroup) for snippet in step.snippets]
    text = "\n".join([*(each.code for each in used), *(step.text for step in steps if isinstance(step, ShellCommand))])
    return {
        each.piece.name: SnippetGroup((each,), each.piece.name)
        for each in snippets
        if each.piece.name and not any(each is other for other in used)
        if _is_module(each, snippets) or re.search(rf"(?:import |from |[\"'=]){re.escape(_module_name(each))}\b", text)
    }


def outline_for_snippet(snippet: Snippet, snippets: Sequence[Snippet]) -> Outline | None:
    """The snippet as the last step, after any scripts that write the files that it reads."""
    if _is_module(snippet, snippets):
        return None
    steps = [_script(snippet, snippets)]
    missing = _missing_files(steps[0])
    if _NEW_PROCESS.search(snippet.piece.caption) and not missing:
        earlier = [other for other in snippets if other.index < steps[0].snippets[0].index]
        steps[:0] = _preparation(earlier, {}, snippet.index)
    for other in reversed(snippets):
        if missing and other.tree and other.index < steps[0].snippets[0].index:
            still_missing = list(unwritten(missing, paths_of(other.tree).written))
            if len(still_missing) < len(missing):
                steps.insert(0, _script(other, snippets))
                missing = still_missing + _missing_files(steps[0])
    return Outline(tuple(steps), tuple(_modules_for(steps, snippets).values()))


def _missing_files(script: SnippetGroup) -> list[str]:
    """The paths that the script reads and does not write."""
    paths = [paths_of(snippet.tree) for snippet in script.snippets if snippet.tree]
    read = [path for each in paths for path in each.read]
    return list(unwritten(read, [path for each in paths for path in each.written]))


def outline_for_commands(commands: Sequence[ShellCommand], index: int, snippets: Sequence[Snippet]) -> Outline | None:
    """The commands of the shell piece at `index`, with the snippets that they run, read or follow.

    None if they are all helpers, or run a script that the report does not include.
    """
    if all(command.kind == "helper" for command in commands):
        return None
    modules: dict[str, SnippetGroup] = {}
    unnamed = _nearest([each for each in snippets if not each.piece.name], index)
    steps: list[SnippetGroup | ShellCommand] = []
    for command in commands:
        if command.kind == "inline":
            steps.append(SnippetGroup((make_snippet(Piece("python", command.text), index),)))
        elif command.kind == "script":
            is_own = unnamed and command.file.rpartition("/")[2] not in _PROJECT_SCRIPTS
            snippet = _snippet_named(command.file, snippets, index) or (unnamed.pop(0) if is_own else None)
            if snippet is None:
                return None
            steps.append(SnippetGroup(_with_its_setup(snippet, snippets), command.file, command.arguments))
        elif command.kind == "pytest" and (tests := _tests_for(command, snippets, index)):
            steps.append(tests)
        else:
            modules |= {script.name: script for script in _inputs(command, snippets, unnamed, index)}
            steps.append(command)
    modules |= _modules_for(steps, snippets)
    if not any(isinstance(step, SnippetGroup) for step in steps):
        steps[:0] = _preparation(snippets, modules, index)
    return Outline(tuple(steps), tuple(modules.values()))


def _nearest(snippets: Sequence[Snippet], index: int) -> list[Snippet]:
    """The snippets that a command at `index` may use: earlier before later, then fenced first, then nearest first."""
    usable = [snippet for snippet in snippets if snippet.piece.role not in ("aside", "expected")]
    return sorted(usable, key=lambda each: (each.index > index, not each.piece.fenced, abs(index - each.index)))


def _snippet_named(file: str, snippets: Sequence[Snippet], index: int) -> Snippet | None:
    """The nearest snippet that has the file's name, whatever its folder."""
    name = file.rpartition("/")[2]
    return next((each for each in _nearest(snippets, index) if each.piece.name.rpartition("/")[2] == name), None)


def _tests_for(command: ShellCommand, snippets: Sequence[Snippet], index: int) -> SnippetGroup | None:
    """A pytest command as a step that runs the nearest snippet with tests. None if it must stay a shell command."""
    tests = [snippet for snippet in _nearest(snippets, index) if snippet.tree and has_tests(snippet.tree)]
    if not tests or sum(bool(snippet.piece.name) for snippet in tests) > 1 or not command.text.startswith("python"):
        return None
    files = [word for word in command.arguments if ".py" in word]
    name = tests[0].piece.name or (files[0].partition("::")[0] if files else "")
    options = tuple(word for word in command.arguments if word not in files and not word.endswith(("/", ".")))
    return SnippetGroup(_with_its_setup(tests[0], snippets), name, options, pytest=True)


def _inputs(
    command: ShellCommand, snippets: Sequence[Snippet], unnamed: list[Snippet], index: int
) -> Iterator[SnippetGroup]:
    """The Python files that a tool is given. Snippets that are used for them are removed from `unnamed`."""
    if command.kind == "helper":
        return
    files = [path for path in paths_read(command) if path.endswith((".py", ".pyi"))]
    for file in files:
        if snippet := _snippet_named(file, snippets, index) or (unnamed.pop(0) if unnamed else None):
            yield SnippetGroup((snippet,), file)
    for snippet in snippets:
        if snippet.piece.name and not (snippet.tree and paths_of(snippet.tree).written):
            yield SnippetGroup((snippet,), snippet.piece.name)


def _preparation(snippets: Sequence[Snippet], modules: dict[str, SnippetGroup], index: int) -> list[SnippetGroup]:
    """The nearest earlier script that writes files, which the step at `index` may need. A list of one, or empty."""
    inputs = {snippet.index for script in modules.values() for snippet in script.snippets}
    for snippet in _nearest(snippets, index):
        if snippet.index < index and snippet.index not in inputs and snippet.tree:
            paths = paths_of(snippet.tree)
            if paths.written or paths.writes_unknown_paths:
                return [_script(snippet, snippets)]
    return []
