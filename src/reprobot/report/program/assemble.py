"""Turns a choice of snippets and commands into a Program."""

import ast
import re
import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reprobot.report.context import Context
from reprobot.report.known import STANDARD_MODULES, WELL_KNOWN
from reprobot.report.model import Obstacle, Program, Step, Symptom
from reprobot.report.program.commands import ShellCommand, paths_read, paths_written
from reprobot.report.program.display import show_values
from reprobot.report.program.drawing import with_drawing
from reprobot.report.program.imports import missing_imports, prepend
from reprobot.report.program.obstacles import has_tests, missing_call, never_called, placeholders
from reprobot.report.program.paths import (
    Paths,
    home_folders,
    paths_of,
    safe_path,
    unwritten,
    without_home,
    writes_to_home,
)
from reprobot.report.program.snippets import Snippet
from reprobot.report.program.version_checks import without_version_checks
from reprobot.report.requirements import is_reporters_own, name_of, needed_modules, requirements_of
from reprobot.report.syntax import imported_modules, parse, syntax_error_line
from reprobot.report.vocabulary import Vocabulary, distribution_of


class SnippetGroup(Struct, frozen=True):
    """Snippets that are joined into one Python file."""

    snippets: tuple[Snippet, ...]
    name: str = ""
    arguments: tuple[str, ...] = ()
    pytest: bool = False

    @property
    def code(self) -> str:
        return "\n\n".join(snippet.code for snippet in self.snippets)


class Outline(Struct, frozen=True):
    """Which snippets and commands make up a program, before its imports and other repairs are added."""

    steps: tuple[SnippetGroup | ShellCommand, ...]
    modules: tuple[SnippetGroup, ...] = ()
    """Python files that are imported or handed to a tool, not run."""


class _Draft:
    """A program while it is assembled, one step at a time."""

    def __init__(self, context: Context, files: dict[str, str]) -> None:
        self.context = context
        self.files = files
        self.steps: list[Step] = []
        self.repairs: list[str] = []
        self.obstacles: list[Obstacle] = []
        self.modules: set[str] = set()  # imported from outside the standard library
        self.written = list(files)  # the paths that exist after the steps so far
        self.writes_unknown_paths = False
        self.replaces_home = False
        self.variables: dict[str, str] = {}

    def add_module(self, script: SnippetGroup) -> None:
        code = script.code
        if tree := parse(code):
            self.modules |= needed_modules(tree)
        if path := safe_path(script.name):
            self.files[path] = code + "\n"
            self.written.append(path)

    def add_command(self, command: ShellCommand) -> None:
        """Adds the command to the last shell step, or starts one. An `export` also holds for later steps."""
        self._note_paths(Paths(tuple(paths_read(command))))
        self.written += paths_written(command)
        self.modules |= {"pytest"} if command.kind == "pytest" else set()
        if command.text.startswith("cd ") and any(unwritten(command.arguments, self.written)):
            return
        if command.text.startswith("export ") and "$" not in command.text:
            self.variables |= dict(word.split("=", 1) for word in command.arguments if re.match(r"[A-Za-z_]\w*=", word))
            return
        before = self.steps.pop().code if self.steps and self.steps[-1].kind == "shell" else ""
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in self.variables.items())
        before += "".join(line for line in exports if line not in before)
        self.steps.append(Step("shell", f"{before}{command.text}\n"))

    def add_script(self, script: SnippetGroup) -> None:
        """Adds a Python step, with its repairs made and its obstacles noted."""
        code = script.code
        self.repairs += [repair for snippet in script.snippets for repair in snippet.repairs]
        if len(script.snippets) > 1:
            self.repairs.append(f"joined {len(script.snippets)} blocks of code")
        tree = parse(code)
        if tree is None:
            lines = code.split("\n")
            line = lines[min(syntax_error_line(code) or 1, len(lines)) - 1]
            self.obstacles.append(Obstacle("syntax", (line.strip(),)))
            self.steps.append(Step("python", code + "\n"))
            return
        pytest = script.pytest or has_tests(tree)
        code, tree = self._edited(
            code, tree, without_version_checks(code, tree, self.context), "removed the check of the package's version"
        )
        if not pytest and (call := missing_call(code, tree, self.context.symptom)):
            code, tree = self._edited(code, tree, f"{code}\n\n{call}", f"added {call}, which nothing called")
        self.obstacles += placeholders(code, tree)
        if not pytest:
            self.obstacles += never_called(code, tree, self.context.symptom)
        self._note_paths(paths_of(tree))
        code = self._with_imports_and_display(code, tree, script, pytest=pytest)
        code = self._with_home_replaced(code, paths_of(tree))
        if not pytest and (completed := parse(code)):
            code, edits = with_drawing(code, completed, self.context)
            self.repairs += edits
        self.modules |= needed_modules(parse(code) or tree) | ({"pytest"} if pytest else set())
        self.steps.append(Step("python", code + "\n", safe_path(script.name) or "", script.arguments, pytest))

    def _edited(self, code: str, tree: ast.Module, edited: str, repair: str) -> tuple[str, ast.Module]:
        """The edited code and its tree, noting the repair.

        The original if nothing changed or the edit does not parse.
        """
        if edited == code or not (edited_tree := parse(edited)):
            return code, tree
        self.repairs.append(repair)
        return edited, edited_tree

    def _with_imports_and_display(self, code: str, tree: ast.Module, script: SnippetGroup, *, pytest: bool) -> str:
        """The code with missing imports added, bare expressions printed, and exported variables set."""
        context = self.context
        statements, undefined = missing_imports(tree, context.vocabulary, context.imports, context.prose)
        prompts = [prompt for snippet in script.snippets for prompt in snippet.piece.prompts]
        uses_last_value = bool(prompts) and "_" in undefined
        if uses_last_value:
            undefined.remove("_")
        if undefined:
            self.obstacles.append(Obstacle("undefined-names", tuple(undefined)))
        self.repairs += [f"added {statement}" for statement in statements]
        if (context.shows_values or uses_last_value) and not pytest:
            shown = show_values(code, tree, prompts)
            if shown != code and (shown_tree := parse(shown)):
                self.repairs.append("printed the value of bare expressions, as the prompt does")
                needs_sys = "sys.displayhook(" in shown and "import sys" not in statements
                statements += ["import sys"] if needs_sys and not shown.startswith("import sys\n") else []
                code, tree = shown, shown_tree
        if self.variables:
            self.repairs.append(f"set {', '.join(self.variables)} in the script instead of the shell")
            statements.insert(0, f"import os; os.environ.update({self.variables!r})")
        return prepend(code, tree, statements)

    def _with_home_replaced(self, code: str, paths: Paths) -> str:
        """The code with the working folder in place of the reporter's home, if this or an earlier step writes there."""
        self.replaces_home |= writes_to_home(code, paths)
        if not self.replaces_home or not (tree := parse(moved := without_home(code))):
            return code
        self.repairs.append("used the working folder in place of the home folder")
        folders = home_folders(code, paths)
        return prepend(moved, tree, [f"import os; os.makedirs({folder!r}, exist_ok=True)" for folder in folders])

    def _note_paths(self, paths: Paths) -> None:
        """Records what a step writes, and adds an obstacle for files that it reads and no step has written."""
        self.written += paths.written
        symptom = self.context.symptom
        missing = [path for path in unwritten(paths.read, self.written) if not _is_missing_on_purpose(symptom, path)]
        if missing and not self.writes_unknown_paths:
            self.obstacles.append(Obstacle("missing-file", tuple(missing)))
        self.writes_unknown_paths |= paths.writes_unknown_paths


def _is_missing_on_purpose(symptom: Symptom | None, path: str) -> bool:
    """Whether the report shows a failure and the path, such as `nonexistent.csv`, is meant not to exist."""
    return bool(re.search(r"non.?exist|not.?exist|missing", path)) and symptom is not None


def assemble(outline: Outline, context: Context) -> Program:
    """The program that the outline describes, with its files, requirements, repairs and obstacles."""
    files = {path: text + "\n" for name, text in context.files.items() if (path := safe_path(name))}
    draft = _Draft(context, files)
    for module in outline.modules:
        draft.add_module(module)
    for step in outline.steps:
        if isinstance(step, SnippetGroup):
            draft.add_script(step)
        else:
            draft.add_command(step)
    local = {re.split(r"[/.]", path)[0] for path in draft.files} | {
        path.rpartition("/")[2][:-3] for path in draft.files
    }
    vocabulary = context.vocabulary
    modules = {module for module in draft.modules if module.partition(".")[0] not in local}
    absent = sorted(module for module in modules if _is_absent(module, context))
    if absent:
        draft.obstacles.append(Obstacle("missing-file", tuple(f"{module.replace('.', '/')}.py" for module in absent)))
    code = "\n".join(step.code for step in draft.steps)
    return Program(
        steps=tuple(_without_shadowing(draft.steps, vocabulary)),
        files={path: text for path, text in draft.files.items() if not _shadows(path, vocabulary)},
        requirements=requirements_of(modules.difference(absent), code, context.stated_requirements, vocabulary),
        repairs=tuple(dict.fromkeys(draft.repairs)),
        obstacles=_merged(draft.obstacles),
    )


def _is_absent(module: str, context: Context) -> bool:
    """Whether the module is a file of the reporter's that the report does not include."""
    installable = {*WELL_KNOWN, *map(name_of, context.stated_requirements)}
    if context.vocabulary.owns(module) or distribution_of(module) in installable:
        return False
    is_spoken_of = re.search(rf"(?<![\w/\\.]){re.escape(module)}\.py\b", context.prose)
    return is_reporters_own(module) or bool(is_spoken_of)


def _shadows(path: str, vocabulary: Vocabulary) -> bool:
    """Whether a file with this path would be imported in place of the package or a standard module."""
    stem = path.removesuffix(".py")
    return path.endswith(".py") and stem != "test" and (stem in STANDARD_MODULES or vocabulary.owns(stem))


def _without_shadowing(steps: Sequence[Step], vocabulary: Vocabulary) -> Iterable[Step]:
    """The steps, without any file name that would hide a module, as a script named `numpy.py` would."""
    trees = (parse(step.code) for step in steps if step.kind == "python" and any(each.name for each in steps))
    imported = {module.partition(".")[0] for tree in trees if tree for module in imported_modules(tree)}
    for step in steps:
        name = step.name.rpartition("/")[2]
        is_unsafe = _shadows(name, vocabulary) or name.removesuffix(".py") in imported
        yield replace(step, name="") if is_unsafe else step


def _merged(obstacles: Iterable[Obstacle]) -> tuple[Obstacle, ...]:
    """One obstacle of each kind, with the subjects of all obstacles of that kind."""
    merged: dict[str, Obstacle] = {}
    for obstacle in obstacles:
        before = merged[obstacle.kind].subjects if obstacle.kind in merged else ()
        merged[obstacle.kind] = Obstacle(obstacle.kind, tuple(dict.fromkeys([*before, *obstacle.subjects])))
    return tuple(merged.values())
