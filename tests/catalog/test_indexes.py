import os

import pytest

from reprobot.catalog.indexes import user_indexes
from reprobot.errors import SettingsError


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "pip").mkdir()
    (tmp_path / "uv").mkdir()
    return tmp_path


def test_variables_come_before_uvs_file_and_that_before_pips(home, monkeypatch):
    (home / "pip/pip.conf").write_text("\ufeff[global]\nindex_url = https://pip.test/simple\nproxy = http://p.test\n")
    assert (user_indexes().default, user_indexes().proxy) == ("https://pip.test/simple/", "http://p.test")

    (home / "uv/uv.toml").write_text(
        '[[index]]\nurl = "https://uv.test/s/"\ndefault = true\n[[index]]\nurl = "https://extra.test/s"\n'
    )
    assert (user_indexes().default, user_indexes().extra) == ("https://uv.test/s/", ("https://extra.test/s/",))

    monkeypatch.setenv("PIP_INDEX_URL", "https://variable.test/simple")
    monkeypatch.setenv("PIP_CERT", "/ca.pem")
    assert (user_indexes().default, user_indexes().ca_bundle) == ("https://variable.test/simple/", "/ca.pem")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pip/pip.conf", "index-url"),
        ("uv/uv.toml", "[["),
        ("uv/uv.toml", 'index-url = "/folder"'),
        ("uv/uv.toml", '[[index]]\nname = "x"'),
    ],
)
def test_unusable_settings_are_a_clear_error(home, file, text):
    (home / file).write_text(text)

    with pytest.raises(SettingsError):
        user_indexes()
