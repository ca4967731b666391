import codecs
import os
from pathlib import Path

import pytest

from reprobot.bot.github.api import api_from_environment
from reprobot.bot.github.repository import repository_settings
from reprobot.errors import SettingsError
from reprobot.settings import MAX_BYTES, Settings, load_settings, parse_settings

SAMPLE = "package: Pillow\nlabels:\n  trigger: à tester\nlimits:\n  seconds: 30\nallowed-packages: [NumPy]\n"


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE.encode(),
        codecs.BOM_UTF8 + SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("à ", "à\xa0").encode(),
        SAMPLE.replace("30", "'30'").encode() + b"rechecks:\n  # shards: 2\n",
    ],
)
def test_settings_read_the_same_however_they_were_saved(content):
    settings = parse_settings(content, "reprobot.yml")
    assert (settings.package, settings.labels.trigger) == ("pillow", "à tester")
    assert (settings.limits.seconds, settings.allowed_packages) == (30, ("numpy",))


def test_no_file_and_an_empty_file_give_the_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_settings() == parse_settings(b"# nothing\n", "reprobot.yml") == Settings()


def test_another_label_may_be_named_needs_info_while_follow_ups_are_off():
    settings = parse_settings(b"labels: {trigger: needs-info}", "reprobot.yml")
    assert (settings.labels.trigger, settings.follow_ups) == ("needs-info", False)


def test_the_longer_extension_is_read_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/reprobot.yaml").write_text("package: widget")
    assert load_settings().package == "widget"


def test_a_file_that_is_asked_for_must_be_there(tmp_path):
    with pytest.raises(SettingsError, match="No such file"):
        load_settings(tmp_path / "missing.yml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"pakage: x", "`pakage` is not a setting; write `package`"),
        (b"limits: {memory_mb: 1}", "`limits.memory_mb` is not a setting; write `memory-mb`"),
        (b"seconds: 3", "indent it under `limits`"),
        (b"limits: {seconds: 2m}", "`limits.seconds` must be a whole number above 0, with no unit"),
        (b"labels: [bug]", "`labels` must have keys indented under it"),
        (b"labels: {reproduced: null}", "`labels.reproduced` must be a label's name"),
        (b"labels: {trigger: 'a, b'}", "with no comma"),
        (b"labels: {trigger: Reproduced}", "the same name"),
        (b"follow-ups: true\nlabels: {trigger: Needs-Info}", "set `labels.needs-info`"),
        (b"follow-ups: 3", "`follow-ups` must be true or false"),
        (b"allowed-packages: numpy", "`allowed-packages` must be a list"),
        (b"allowed-packages:", "or [] for none"),
        (b"allowed-packages: [numpy>=2]", "bare names"),
        (b"package: two words", "`package` must be the name of one package"),
        (b"gpu-runner: [self-hosted, gpu]", "`gpu-runner` must be one runner label"),
        (b"rechecks: {every-hours: 5}", "must be one of 1, 2, 3"),
        (b"profile: {building: {repositry: x}}", "repositry"),
        (b"package: a\npackage: b", "`package` is set again on line 2"),
        (b"labels:\n\ttrigger: x", "line 2 is not YAML"),
        (b"package: caf\xe9", "save the file as UTF-8"),
        (b"follow-ups: !!bool perhaps", "remove the tag"),
        (b"pillow", "there must be keys and values"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(content, message):
    with pytest.raises(SettingsError) as raised:
        parse_settings(content, "reprobot.yml")
    assert str(raised.value).startswith("In reprobot.yml, ")
    assert message in str(raised.value)


def aliases(form, levels):
    """YAML in which each line is `form` around nine aliases of the line before."""
    lines = [f"a{level + 1}: &a{level + 1} {form % ', '.join([f'*a{level}'] * 9)}" for level in range(levels)]
    return "\n".join(["a0: &a0 {x: y}", *lines])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param("#" * (MAX_BYTES + 1), "100 kB", id="large"),
        pytest.param("package: " + "[" * 30 + "]" * 30, "20 levels", id="nested"),
        pytest.param("package: " + "[" * 50_000, "20 levels", id="nested past Python's stack"),
        pytest.param("- " * 40_000, "20 levels", id="nested without brackets"),
        pytest.param("profile: &self {building: *self}", "20 levels", id="holding itself"),
        pytest.param(aliases("[%s]", 15), "100 kB", id="aliases of aliases"),
        pytest.param(aliases("{<<: [%s]}", 9), "100 kB", id="merges of merges"),
        pytest.param(f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 9999}]", "100 kB", id="aliases of a long text"),
    ],
)
def test_a_file_past_a_limit_is_refused_and_the_limit_is_named(tmp_path, text, limit):
    (tmp_path / "settings.yml").write_text(text)
    with pytest.raises(SettingsError, match=f"the limit of {limit}"):
        load_settings(tmp_path / "settings.yml")


def test_an_ordinary_alias_is_read():
    assert parse_settings(b"package: &own widget\nallowed-packages: [*own]", "").allowed_packages == ("widget",)


def test_a_pipe_is_read_if_it_ends_and_refused_if_not(tmp_path, monkeypatch):
    monkeypatch.setattr("reprobot.settings._PIPE_SECONDS", 0.5)
    os.mkfifo(tmp_path / "no-writer")
    reader, writer = os.pipe()
    os.write(writer, b"package: widget")
    for endless in (tmp_path / "no-writer", Path(f"/dev/fd/{reader}")):
        with pytest.raises(SettingsError, match="did not end within the limit"):
            load_settings(endless)
    os.write(writer, b"package: widget")
    os.close(writer)
    assert load_settings(Path(f"/dev/fd/{reader}")).package == "widget"
    os.close(reader)


def test_the_repositorys_file_has_the_same_limit_on_github_and_in_a_checkout(github, tmp_path, monkeypatch):
    def refused():
        with pytest.raises(SettingsError, match="the limit of 100 kB"):
            repository_settings(api_from_environment(), github.repository, None)

    monkeypatch.chdir(tmp_path)
    for name, value in {**github.variables(), "GITHUB_ACTIONS": "true"}.items():
        monkeypatch.setenv(name, value)
    for size in (MAX_BYTES + 1, 2_000_000):
        github.files[".github/reprobot.yml"] = "#" * size
        refused()
    github.files.clear()
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/reprobot.yml").symlink_to("/dev/zero")
    refused()
