"""The user's index, proxy and CA settings, as uv and pip take them. Those of the current folder are not read."""

import configparser
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from msgspec import Struct

from reprobot.addresses import checked_address
from reprobot.errors import SettingsError

_TIMEOUT_SECONDS = 30


class Indexes(Struct, frozen=True):
    default: str | None = None
    """The main index. None means PyPI."""
    extra: tuple[str, ...] = ()
    """Indexes that are asked before the default. The first that holds a name provides all of its files."""
    ca_bundle: str | None = None
    proxy: str | None = None
    """The proxy in pip's settings. Variables such as HTTPS_PROXY apply as well."""
    timeout: int = _TIMEOUT_SECONDS

    @property
    def chosen(self) -> tuple[str, ...]:
        """The indexes that the user set, in the order in which they are asked."""
        return (*self.extra, *filter(None, [self.default]))


def user_indexes() -> Indexes:
    """The user's settings. Environment variables take precedence over files, and uv's over pip's."""
    variable = os.environ.get
    pip, uv = _pip_settings(), _uv_settings()
    default = (
        variable("UV_DEFAULT_INDEX")
        or variable("UV_INDEX_URL")
        or variable("PIP_INDEX_URL")
        or uv.get("index-url")
        or pip.get("index-url")
    )
    extra = (
        f"{variable('UV_INDEX', '')} {variable('UV_EXTRA_INDEX_URL', '')}".split()
        or variable("PIP_EXTRA_INDEX_URL", "").split()
        or uv.get("extra-index-url")
        or pip.get("extra-index-url", "").split()
    )
    timeout = variable("UV_HTTP_TIMEOUT") or variable("PIP_TIMEOUT") or variable("PIP_DEFAULT_TIMEOUT") or ""
    return Indexes(
        default=_url(default) if default else None,
        extra=tuple(_url(index) for index in extra),
        ca_bundle=variable("PIP_CERT")
        or variable("SSL_CERT_FILE")
        or variable("REQUESTS_CA_BUNDLE")
        or pip.get("cert"),
        proxy=variable("PIP_PROXY") or pip.get("proxy"),
        timeout=int(timeout) if timeout.isdecimal() and int(timeout) else _TIMEOUT_SECONDS,
    )


def _url(setting: str) -> str:
    url = re.sub(r"^[\w.-]+=", "", setting.strip())  # uv allows NAME=URL.
    return checked_address(url, "a package index in uv's or pip's settings").rstrip("/") + "/"


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path("~/.config").expanduser())


def _pip_settings() -> dict[str, str]:
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return {}
    files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", str(Path("~/.pip/pip.conf").expanduser())]
    parser = configparser.RawConfigParser()
    try:
        parser.read([*files, _config_home() / "pip/pip.conf", chosen], encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        # configparser's own message quotes the line, which may hold a password.
        file = getattr(error, "source", "pip.conf")
        raise SettingsError(f"pip's settings in {file} are not a well-formed INI file in UTF-8.") from None
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return {key.replace("_", "-"): value for section in sections for key, value in parser.items(section)}


def _uv_settings() -> dict[str, Any]:
    if os.environ.get("UV_NO_CONFIG"):
        return {}
    chosen = os.environ.get("UV_CONFIG_FILE")
    settings: dict[str, Any] = {}
    for file in [Path(chosen)] if chosen else [Path("/etc/uv/uv.toml"), _config_home() / "uv/uv.toml"]:
        if not file.is_file():
            continue
        try:
            table = tomllib.loads(file.read_text("utf-8-sig"))
        except ValueError as error:
            raise SettingsError(f"uv's settings in {file} cannot be read: {error}.") from None
        settings |= table | table.get("pip", {})
    for index in settings.get("index", []):
        if not (isinstance(index, dict) and "url" in index):
            raise SettingsError("An index in uv's settings has no url.")
        if index.get("default"):
            settings["index-url"] = index["url"]
        elif not index.get("explicit"):
            settings.setdefault("extra-index-url", []).append(index["url"])
    return settings
