"""Reads a Jupyter notebook's prose, code and output."""

import json
import re
from typing import Any, NamedTuple


class Notebook(NamedTuple):
    words: str
    """The text of the Markdown cells."""
    code: str
    """The code cells, up to and including the first that failed."""
    result: str
    """The failed cell's error or, if none failed, what the cells printed."""


def json_object(text: str) -> dict[str, Any]:
    """The text parsed as a JSON object, or an empty dict if it is not one."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def json_text(text: object) -> str:
    """A JSON value as text. Notebooks store text as a string or a list of lines; any other value gives ""."""
    return "".join(map(str, text)) if isinstance(text, list) else text if isinstance(text, str) else ""


def read_notebook(text: str) -> Notebook | None:
    cells = json_object(text).get("cells")
    if not isinstance(cells, list):
        return None
    words = [json_text(cell.get("source")) for cell in _objects(cells) if cell.get("cell_type") == "markdown"]
    sources, printed = [], []
    for cell in _objects(cells):
        source = json_text(cell.get("source"))
        if cell.get("cell_type") != "code" or re.match(r"%%(?!time|capture)", source):
            continue
        sources.append(re.sub(r"(?m)^pip ", "!pip ", source))
        outputs = _objects(cell.get("outputs"))
        if error := next((output for output in outputs if output.get("output_type") == "error"), None):
            printed = [f"Traceback (most recent call last):\n{error.get('ename')}: {error.get('evalue')}"]
            break
        printed += [] if re.search(r"(?m)^[!%]?pip ", source) else map(_printed, outputs)
    return Notebook("\n\n".join(words), "\n\n".join(sources), "\n".join(filter(None, printed)))


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _printed(output: dict[str, Any]) -> str:
    data = output.get("data")
    is_value = output.get("output_type") == "execute_result" and isinstance(data, dict)
    return json_text(output["data"].get("text/plain") if is_value else output.get("text")).rstrip("\n")
