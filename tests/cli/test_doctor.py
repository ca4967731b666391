import pytest

from reprobot.cli import main
from tests.support.index import Index


@pytest.fixture
def doctor(monkeypatch, tmp_path, capsys):
    """Gives the exit code, and each line's mark and text by its subject."""

    def doctor():
        code = main(["doctor"])
        lines = capsys.readouterr().out.splitlines()
        return code, {line[5:22].strip(): (line[:5].strip(), line[22:]) for line in lines}

    monkeypatch.chdir(tmp_path)
    with Index() as index:
        index.point_at(monkeypatch)
        yield doctor


def test_a_healthy_machine_passes(doctor, docker_sandbox, bubblewrap_sandbox):
    code, lines = doctor()
    subjects = ["Settings", "Cache", "Docker engine", "Base image", "User namespaces", "Package index", "conda-forge"]
    assert code == 0
    assert [lines[subject][0] for subject in subjects] == ["ok"] * len(subjects)


def test_one_sandbox_is_enough(doctor, bubblewrap_sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    code, lines = doctor()
    assert (code, lines["Docker engine"][0]) == (0, "note")
    assert "start Docker" in lines["Docker engine"][1]


def test_every_fault_is_told_with_its_fix_and_the_first_sets_the_exit_code(doctor, monkeypatch, tmp_path, dead_port):
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/reprobot.yml").write_text("pakage: demo")
    (tmp_path / "file").touch()
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{dead_port}/simple")
    monkeypatch.setenv("REPROBOT_CONDA_MIRROR", f"http://127.0.0.1:{dead_port}/channel")
    code, lines = doctor()
    assert code == 10
    assert {mark for mark, _ in lines.values()} == {"FAIL"}
    assert "write `package`" in lines["Settings"][1]
    assert "REPROBOT_CACHE_DIR" in lines["Cache"][1]
    assert "REPROBOT_CONDA_MIRROR" in lines["conda-forge"][1]
