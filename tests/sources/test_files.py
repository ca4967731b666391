import pytest

from reprobot.errors import SourceError
from reprobot.report.document import MAX_CHARACTERS
from reprobot.sources.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "report.md").write_text("# Café", encoding=encoding)
    assert read_text(tmp_path / "report.md") == "# Café"


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "No such file"), (b"a\0b", "binary"), (b"caf\xe9", "not UTF-8"), (b"a" * (MAX_CHARACTERS + 1), "limit")],
    ids=["missing", "binary", "latin-1", "large"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_reason(tmp_path, content, reason):
    if content:
        (tmp_path / "report.md").write_bytes(content)
    with pytest.raises(SourceError, match=f"report.md.*{reason}"):
        read_text(tmp_path / "report.md")
