"""A program as plain text."""

from reprobot.environment.jobs import steps
from reprobot.report.model import Program


def program_as_text(program: Program) -> str:
    """The program's files, one after the other. If there are several, each starts with a line such as `# a.py`."""
    files = steps(program)[0]
    return "\n".join(f"# {name}\n{text}" if len(files) > 1 else text for name, text in files.items())
