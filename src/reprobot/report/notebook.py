"""A Jupyter notebook's words, code and results."""

import json
import re
from typing import Any, NamedTuple


class Notebook(NamedTuple):
    words: str
    """Its Markdown cells."""
    code: str
    """Up to the first cell that failed."""
    result: str
    """That cell's error or, with none, what the cells printed."""


def json_object(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def joined(text: object) -> str:
    return "".join(map(str, text)) if isinstance(text, list) else text if isinstance(text, str) else ""


def read_notebook(text: str) -> Notebook | None:
    cells = json_object(text).get("cells")
    if not isinstance(cells, list):
        return None
    words = [joined(cell.get("source")) for cell in _objects(cells) if cell.get("cell_type") == "markdown"]
    sources, printed = [], []
    for cell in _objects(cells):
        source = joined(cell.get("source"))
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
    return joined(output["data"].get("text/plain") if is_value else output.get("text")).rstrip("\n")
