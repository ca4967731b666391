"""`nox` runs lint, types and tests. `nox --list` shows the longer checks."""

import nox

nox.options.sessions = ["lint", "types", "tests"]
nox.options.reuse_venv = "yes"


def install(session: nox.Session, requirements: str = "requirements-dev.txt") -> None:
    session.install("--quiet", "--require-hashes", "--requirement", requirements)
    session.install("--quiet", "--no-deps", "--editable", ".")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests. Those that need Docker skip without it."""
    install(session)
    session.run("pytest", "-m", "not slow", "--numprocesses", "auto", "--maxprocesses", "4", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, on all code."""
    install(session)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy, on the source."""
    install(session)
    session.run("mypy")


@nox.session
def repro(session: nox.Session) -> None:
    """Runs a report: nox -s repro -- SOURCE [options]."""
    install(session, "requirements.txt")
    session.run("reprobot", "run", *(session.posargs or ["examples/light.md"]))


@nox.session
def slow(session: nox.Session) -> None:
    """The tests that install large wheels or run for minutes."""
    install(session)
    session.run("pytest", "-m", "slow", *session.posargs)


@nox.session
def corpus(session: nox.Session) -> None:
    """Runs labelled reports on their reported releases and counts the outcomes: nox -s corpus -- FOLDER."""
    install(session, "requirements.txt")
    session.run("python", "-m", "benchmarks.corpus", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """The benchmarks, or one: nox -s bench -- NAME [arguments]. `sweep` and `investigations` run only by name."""
    install(session)
    # As pip does on a real install. An editable one has no bytecode where Python may not write it.
    session.run("python", "-m", "compileall", "-q", "src")
    names = session.posargs[:1] or ["versions", "unpacking", "interfaces", "recheck", "backlog", "parse"]
    for name in names:
        session.run("python", "-m", f"benchmarks.{name}", *session.posargs[1:])


@nox.session
def lock(session: nox.Session) -> None:
    """Writes the hashed requirements files."""
    session.install("--quiet", "uv")
    # Without its extras, older pips take `pyjwt[crypto]` for another package than the pinned `pyjwt`, and fail.
    common = ["--quiet", "--universal", "--python-version", "3.11", "--generate-hashes", "--no-strip-extras"]
    command = ["uv", "pip", "compile", "pyproject.toml", *common, "--custom-compile-command", "nox -s lock"]
    session.run(*command, "--output-file", "requirements.txt", *session.posargs)
    development = ["--group", "dev", "--constraints", "requirements.txt", "--no-annotate"]
    session.run(*command, *development, "--output-file", "requirements-dev.txt", *session.posargs)
