"""Reads and checks the settings in `.github/reprobot.yml`."""

import difflib
import os
import re
import select
import time
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta, Struct
from packaging.utils import InvalidName, canonicalize_name

from reprobot.downloads.hosts import DEFAULT_HOSTS, HOST
from reprobot.errors import SettingsError
from reprobot.sandbox.model import BuildLimits, Limits

SETTINGS_PATH = Path(".github/reprobot.yml")
SETTINGS_PATHS = (SETTINGS_PATH, SETTINGS_PATH.with_suffix(".yaml"))

MAX_BYTES = 100_000
_MAX_DEPTH = 20
_TOO_DEEP = f"values are nested deeper than the limit of {_MAX_DEPTH} levels"
_PIPE_SECONDS = 5

# GitHub allows 50 characters, and its filter for listing issues splits at commas.
LabelName = Annotated[str, Meta(pattern=r"\A[^,\s]([^,\n]{0,48}[^,\s])?\Z")]
Runner = Annotated[str, Meta(pattern=r"\A\S([^\n]*\S)?\Z")]
Minutes = Annotated[int, Meta(ge=1, le=300)]


class _Section(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    pass


class Labels(_Section, frozen=True):
    trigger: LabelName = "needs-repro"
    reproduced: LabelName = "reproduced"
    """Cannot be turned off: re-checks find their issues by it."""
    regression: LabelName | None = "regression"
    fixed: LabelName | None = "fixed-in-latest"
    needs_info: LabelName = "needs-info"
    """Unused while `follow_ups` is off, and may then have the name of another label."""


class Rechecks(_Section, frozen=True):
    """What one scheduled run may spend."""

    every_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 24
    minutes: Minutes = 45
    requests: Annotated[int, Meta(ge=100)] = 690
    writes: Annotated[int, Meta(ge=20)] = 390
    shards: Annotated[int, Meta(ge=1, le=256)] = 4


class DownloadSettings(_Section, frozen=True):
    hosts: tuple[Annotated[str, Meta(pattern=rf"\A{HOST}\Z")], ...] = DEFAULT_HOSTS
    size_mb: Annotated[int, Meta(ge=1)] = 2000
    """The most that one report may download in all."""


class Settings(_Section, frozen=True):
    package: str | None = None
    """The package whose releases are tried. In the bot it is never None, as `repository_settings` fills it in."""
    labels: Labels = Labels()
    follow_ups: bool = False
    """Whether a report that lacked something is run again when the reporter replies or edits it."""
    limits: Limits = Limits()
    build_limits: BuildLimits = BuildLimits()
    budget_minutes: Minutes = 30
    oldest: Annotated[str, Meta(pattern=r"\A(\d+!)?\d+(\.\d+)*\Z")] | None = None
    """No search goes further back than this release."""
    allowed_packages: tuple[str, ...] | None = None
    """The only distributions that a snippet may ask for, by canonical name. None allows any."""
    downloads: DownloadSettings = DownloadSettings()
    rechecks: Rechecks = Rechecks()
    gpu_runner: Runner | None = None
    account: str | None = None
    """The login that the token writes as, where it is a GitHub App's."""
    seconds_between_writes: Annotated[float, Meta(ge=0, le=60)] = 1.0
    profile: dict[str, dict[str, Any]] = {}
    """Overrides the profile of `package`."""


_SECTIONS: dict[str, type[Struct]] = {
    "": Settings,
    "labels": Labels,
    "limits": Limits,
    "build-limits": BuildLimits,
    "downloads": DownloadSettings,
    "rechecks": Rechecks,
}
_WANTED = {
    "package": "the name of one package, such as pillow",
    "labels": "a label's name of at most 50 characters, with no comma",
    "follow-ups": "true or false",
    "limits": "a whole number above 0, with no unit",
    "build-limits": "a whole number above 0, with no unit",
    "budget-minutes": "a whole number from 1 to 300",
    "oldest": 'a version in quotes, such as "2.10"',
    "allowed-packages": "a list of bare names, such as [numpy, scipy], or [] for none",
    "downloads.hosts": "a list such as [example.org, '*.example.org', example.com/folder/], or [] for none",
    "downloads.size-mb": "a whole number above 0, with no unit",
    "rechecks.every-hours": "one of 1, 2, 3, 4, 6, 8, 12 and 24",
    "rechecks.minutes": "a whole number from 1 to 300",
    "rechecks.requests": "a whole number from 100 up",
    "rechecks.writes": "a whole number from 20 up",
    "rechecks.shards": "a whole number from 1 to 256",
    "gpu-runner": "one runner label",
    "account": "a login, such as my-app[bot]",
    "seconds-between-writes": "a number from 0 to 60",
    "profile": "`reading` or `building`, with keys indented under it",
}
"""What a key's value must be, in words for an error. A section's entry stands for all of its keys."""


class _Mistake(Exception):
    """A fault in the file, as a phrase. `parse_settings` adds the file's name and makes a SettingsError of it."""


class _Loader(yaml.SafeLoader):
    """Refuses aliases that expand past the limits, and a key given twice, where YAML would quietly keep the last."""

    def construct_document(self, node: yaml.Node) -> Any:
        # An alias is the same node again, so this walk meets each value as often as a reader of the result would.
        size, waiting = 0, [(node, 0)]
        while waiting:
            each, depth = waiting.pop()
            size += len(each.value) or 1
            if size > MAX_BYTES:
                raise _Mistake(f"the aliases (`*name`) expand to more than the limit of {MAX_BYTES // 1000} kB")
            if depth > _MAX_DEPTH:
                raise _Mistake(_TOO_DEEP)
            if isinstance(each, yaml.CollectionNode):
                children = chain.from_iterable(each.value) if isinstance(each, yaml.MappingNode) else each.value
                waiting += [(child, depth + 1) for child in children]
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise _Mistake(f"`{key.value}` is set again on line {key.start_mark.line + 1}; keep one")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_settings(path: Path | None = None) -> Settings:
    """The settings in `path`. With no path, those of the current folder, or else the defaults."""
    path = path or next((usual for usual in SETTINGS_PATHS if usual.exists()), None)
    if path is None:
        return Settings()
    try:
        return parse_settings(_read(path), str(path))
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None


def too_large(name: str) -> SettingsError:
    return SettingsError(f"{name} is larger than the limit of {MAX_BYTES // 1000} kB for a settings file.")


def _read(path: Path) -> bytes:
    """The file's bytes, cut off soon after MAX_BYTES. A pipe, as from `--settings <(...)`, must also end in time."""
    if path.is_file():
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    content, deadline = b"", time.monotonic() + _PIPE_SECONDS
    with open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as pipe:
        while (left := deadline - time.monotonic()) > 0 and select.select([pipe], [], [], left)[0]:
            chunk = pipe.read(MAX_BYTES)
            content += chunk or b""
            if chunk == b"" or len(content) > MAX_BYTES:
                return content
    raise SettingsError(f"{path} did not end within the limit of {_PIPE_SECONDS} seconds; give an ordinary file.")


def parse_settings(content: bytes, name: str) -> Settings:
    if len(content) > MAX_BYTES:
        raise too_large(name)
    try:
        return _checked(_to_settings(_parse_yaml(content)))
    except _Mistake as mistake:
        raise SettingsError(f"In {name}, {mistake}.") from None


def _parse_yaml(content: bytes) -> dict[str, Any]:
    try:
        values = yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise _Mistake(f"line {line} is not YAML ({error.problem}); check its quotes, and indent with spaces") from None
    except yaml.YAMLError:
        raise _Mistake("some bytes are not text; save the file as UTF-8") from None
    except ValueError as error:
        raise _Mistake(f"a value looks like a date but is none ({error}); put it in quotes") from None
    except (LookupError, AttributeError, TypeError):
        raise _Mistake("a value does not fit its tag, such as `!!bool`; remove the tag") from None
    except RecursionError:
        raise _Mistake(_TOO_DEEP) from None
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise _Mistake("there must be keys and values, such as `package: pillow`")
    if values.get("allowed-packages", ()) is None:
        raise _wrong_value("allowed-packages")
    # A section whose keys are all commented out is null.
    sections = {*_SECTIONS, "profile"}
    return {str(key): value for key, value in values.items() if value is not None or key not in sections}


def _to_settings(values: dict[str, Any]) -> Settings:
    for section, record in _SECTIONS.items():
        given = values.get(section, {}) if section else values
        known = record.__struct_encode_fields__
        if not isinstance(given, dict):
            raise _Mistake(f"`{section}` must have keys indented under it: {', '.join(known)}")
        if unknown := [str(key) for key in given if key not in known]:
            raise _unknown_key(section, unknown[0])
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _wrong_value(re.findall(r"`\$\.([\w.-]+)", str(error))[-1]) from None


def _checked(settings: Settings) -> Settings:
    """The settings with label and package names normalised. Raises for mistakes that their types do not catch."""
    # A name pasted from a web page can hold a no-break space, and would then match no label.
    labels = Labels(*(name and " ".join(name.split()) for name in msgspec.structs.astuple(settings.labels)))
    used = (labels.trigger, labels.reproduced, labels.regression, labels.fixed)
    names = [name.casefold() for name in used if name]
    if len(names) != len(set(names)):
        raise _Mistake("two of `labels` have the same name; give each its own")
    if settings.follow_ups and labels.needs_info.casefold() in names:
        raise _Mistake(f"{labels.needs_info} names two labels, and `follow-ups` needs its own; set `labels.needs-info`")
    if settings.profile:
        from reprobot.profiles import load_profile

        try:
            load_profile(settings.package or "the package", settings.profile)
        except SettingsError as error:
            raise _Mistake(f"under `profile`: {str(error).rstrip('.')}") from None
    package, allowed = settings.package, settings.allowed_packages
    if package is not None:
        package = _canonical_name("package", package)
    if allowed is not None:
        allowed = tuple(_canonical_name("allowed-packages", name) for name in allowed)
    return msgspec.structs.replace(settings, labels=labels, package=package, allowed_packages=allowed)


def _canonical_name(key: str, name: str) -> str:
    try:
        return canonicalize_name(name.strip(), validate=True)
    except InvalidName:
        raise _wrong_value(key) from None


def _wrong_value(key: str) -> _Mistake:
    return _Mistake(f"`{key}` must be {_WANTED.get(key) or _WANTED[key.partition('.')[0]]}")


def _unknown_key(section: str, key: str) -> _Mistake:
    """The mistake for an unknown key, with the likeliest fix: other indentation, or another spelling."""
    known = _SECTIONS[section].__struct_encode_fields__
    homes = [name for name, record in _SECTIONS.items() if key in record.__struct_encode_fields__]
    if homes:
        fix = f"indent it under `{homes[0]}`" if homes[0] else "do not indent it"
    elif close := difflib.get_close_matches(key.lower(), known, 1):
        fix = f"write `{close[0]}`"
    else:
        fix = f"the keys there are {', '.join(known)}"
    return _Mistake(f"`{section}{'.' if section else ''}{key}` is not a setting; {fix}")
