"""Finds a report's links to code, and turns their fetched content into blocks."""

import re
from collections.abc import Iterator, Sequence

from reprobot.report.document import MAX_CHARACTERS, Block, clean_lines
from reprobot.report.notebook import json_object, json_text, read_notebook
from reprobot.report.text.lines import URL
from reprobot.report.vocabulary import Vocabulary

_MAX_LINKS = 5

_NOTEBOOK_HOST = re.compile(
    r"https?://(?:colab\.(?:research|sandbox)\.google\.com/.|(?:www\.)?kaggle\.com/code/|pastebin\.com/)"
)
_GIST = re.compile(r"https?://(?:gist\.[^/]+/|[^/]+/gist/)(?:[\w-]+/)?[\da-f]{5,40}\b")
_ATTACHMENT = re.compile(r"https?://[^/]+/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/[^/]+\.(?:py|ipynb|py\.txt)$")
_FILE = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/[\w.-]+/(?P<raw>[\w.-]+)"
    r"|[^/]+/[\w.-]+/(?P<repository>[\w.-]+)/(?:blob|raw))"
    r"/\S+\.(?P<suffix>py|ipynb)(?:\?[^#]*)?(?P<anchor>#.*)?$"
)


def find_links(blocks: Sequence[Block], vocabulary: Vocabulary) -> tuple[str, ...]:
    """The links that may lead to a reproducer, likeliest first."""
    links = [
        url
        for block in sorted(blocks, key=lambda block: block.role != "reproduce")
        for line in block.lines
        if "://" in line and block.role != "aside"
        for found in URL.findall(line)
        if _leads_to_code(url := found.rstrip(".,;:*"), block, vocabulary)
    ]
    return tuple(dict.fromkeys(links))[:_MAX_LINKS]


def _leads_to_code(url: str, block: Block, vocabulary: Vocabulary) -> bool:
    """Whether the link may hold a reproducer. A link into the package's own source, or to a line, only cites code."""
    if len(url) > 1000:
        return False
    if file := _FILE.match(url):
        is_own_source = (file["raw"] or file["repository"]).lower() in vocabulary.names
        return file["suffix"] == "ipynb" or not (is_own_source or (file["anchor"] and block.role != "reproduce"))
    return bool(_NOTEBOOK_HOST.match(url) or _GIST.match(url) or _ATTACHMENT.match(url))


def file_name(url: str) -> str:
    """The name of the `.py` file at the end of the URL, or ""."""
    name = re.split(r"[?#]", url)[0].rpartition("/")[2].removesuffix(".txt")
    return name if re.fullmatch(r"[\w-]+\.py", name) else ""


def linked_blocks(text: str, name: str = "") -> Iterator[Block]:
    """The blocks of code and output in a fetched script, a notebook, or a gist's JSON from the REST API."""
    data = json_object(text)
    if notebook := read_notebook(text):
        yield _block(notebook.code, "python")
        yield from [_block(notebook.result, "text")] if notebook.result else []
    elif isinstance(data.get("files"), dict) and not name:
        for file, entry in data["files"].items():
            if isinstance(entry, dict):
                yield from linked_blocks(json_text(entry.get("content")), file or "gist")
    elif not name or name.endswith(".py"):
        yield _block(text, "python", name)
    else:
        is_log = re.search(r"log|out|err|trace|^gist", name)
        yield _block(text, name.rpartition(".")[2], "" if is_log else name)


def _block(text: str, tag: str, name: str = "") -> Block:
    lines = tuple(clean_lines(text[:MAX_CHARACTERS]))
    return Block(lines, fenced=True, tag=tag, name=name, heading="Linked code", role="reproduce")
