import io
import json

from reprobot.cli import main

REPORT = "# Sum\n\nnumpy 1.26.0, Python 3.11\n\n```\nprint(np.sum(None))\n```\n\nTypeError: \x1b[31mno\x1b[0m\x07\n"


def test_json_has_one_line_per_file_in_order(tmp_path, capsys):
    (tmp_path / "a.md").write_text(REPORT)
    (tmp_path / "b.md").write_text("Sums are off.")
    assert main(["parse", str(tmp_path / "a.md"), str(tmp_path / "b.md"), "--package", "NumPy", "--json"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["schema"], first["package"], first["versions"], first["python"]) == (1, "numpy", ["1.26.0"], "3.11")
    assert [(step["kind"], step["code"]) for step in first["steps"]] == [
        ("python", "import numpy as np\nprint(np.sum(None))\n")
    ]
    assert (first["code"], first["symptom"]["exception"], first["symptom"]["message"]) == (
        "runnable",
        "TypeError",
        "no",
    )
    assert (second["code"], second["steps"], second["symptom"]) == ("none", [], None)


def test_the_readable_form_of_standard_input_has_no_escape_codes(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(REPORT.encode())))
    assert main(["parse", "-"]) == 0
    printed = capsys.readouterr().out
    assert "added import numpy as np" in printed
    assert printed.replace("\n", "").isprintable()


def test_an_empty_file_is_named_in_the_error(tmp_path, capsys):
    (tmp_path / "a.md").touch()
    assert main(["parse", str(tmp_path / "a.md")]) == 4
    assert "a.md: The report is empty" in capsys.readouterr().err
