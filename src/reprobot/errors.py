"""Expected failures. Each is one sentence that says what to do, and has its own exit code."""


class ReprobotError(Exception):
    exit_code = 1


class UsageError(ReprobotError):
    exit_code = 2


class SourceError(ReprobotError):
    """The report or script cannot be read."""

    exit_code = 3


class EmptyReportError(ReprobotError):
    exit_code = 4


class UnknownPackageError(ReprobotError):
    exit_code = 5


class UnknownVersionError(ReprobotError):
    exit_code = 6


class IndexUnreachableError(ReprobotError):
    """The package index or conda-forge does not answer. This says nothing about any build."""

    exit_code = 7


class SandboxError(ReprobotError):
    """No sandbox can be used, or the one in use went away."""

    exit_code = 8


class CacheError(ReprobotError):
    """The cache cannot be written, as on a full disk."""

    exit_code = 9


class SettingsError(ReprobotError):
    exit_code = 10


class GitHubError(ReprobotError):
    exit_code = 11


class CannotTellError(ReprobotError):
    """`verify`, `reduce` or `export` has no result to give."""

    exit_code = 12
