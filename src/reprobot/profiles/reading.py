"""How a package's reports are read. docs/reading-reports.md describes each key."""

import re

from msgspec import Struct


class Tool(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """How Python code in a report is handed to the package, where that is a linter, type checker or formatter."""

    commands: tuple[str, ...]
    """The commands to try, each as a program. `{file}` stands for the code's file and `{flags}` for the options."""
    file: str = "main.py"
    flags: dict[str, str] = {}
    """For a pattern in the title or a link, the option that it means.

    The option is added once for each comma-separated part of the pattern's group, with that part in place of `{}`.
    """
    settings: dict[str, str] = {}
    """For a pattern that starts a line of a block, the name of the settings file that the block is."""
    comment: str | None = None
    """A pattern for the comments in which reporters note what the tool says of a line."""
    clean: str | None = None
    """What the tool prints for code with no errors."""
    prints_code: bool = False
    """Whether the tool prints code, as a formatter does, so that blocks of code after the first are its output."""


class Sql(Struct, frozen=True, forbid_unknown_fields=True):
    """How SQL in a report is run."""

    connect: str
    """Python statements, with their imports, that go before the SQL and define what `call` uses, such as `con`."""
    call: str
    """The function that takes a statement. Printing its result shows a query's rows."""
    prompt: str = "(?!)"
    """A pattern for the prompt of the package's own shell."""


class Reading(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The package's names, and the habits of those who report its bugs."""

    title: str | None = None
    """The package's name as it is written in prose, such as NumPy."""
    modules: tuple[str, ...] = ()
    """Its import names. The first is the one that is imported to check that a build works."""
    aliases: tuple[str, ...] = ()
    """Its other names in prose and on the index. None of them is ever installed as a requirement."""
    provides: tuple[str, ...] = ()
    """Modules of other distributions that are installed with it, such as jaxlib with JAX."""
    scripts: tuple[str, ...] = ()
    """Its console scripts."""
    imports: dict[str, str] = {}
    """The import statement that its users mean by a short name, such as `F`."""
    names: dict[str, str] = {}
    """For a module, the names (separated by spaces) that reporters use without importing them."""
    optional: dict[str, str] = {}
    """For a distribution, a pattern for code that needs it without importing it."""
    noise: tuple[str, ...] = ()
    """Parts of log lines that a healthy run prints."""
    tool: Tool | None = None
    sql: Sql | None = None

    def __post_init__(self) -> None:
        tool = (*self.tool.flags, *self.tool.settings, self.tool.comment or "") if self.tool else ()
        for pattern in (*self.optional.values(), *tool, self.sql.prompt if self.sql else ""):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None
