"""How long reading takes: for a folder of reports, and as awkward text grows.

python benchmarks/parse.py [FOLDER...]
"""

import sys
import time
from pathlib import Path

from reprobot.profiles import load_profile
from reprobot.report.document import MAX_CHARACTERS
from reprobot.report.read import read_report

SMALL, LARGE = MAX_CHARACTERS // 16, MAX_CHARACTERS // 2

# What comes first, and what is then repeated.
AWKWARD = {
    "one long word": ("", "a"),
    "one long line of spaces": ("a", " "),
    "dotted name": ("", "a."),
    "digits and dots": ("numpy ", "1."),
    "blank lines": ("a", "\n"),
    "backticks": ("a ", "`"),
    "fences": ("", "```\na\n"),
    "open comments": ("", "<!--\n"),
    "headings": ("", "### Versions\n1.2.3\n"),
    "open brackets": ("```\nimport numpy\n", "f(\n"),
    "open quotes": ("```\nimport numpy\n", "x = '''\\\n"),
    "one long script": ("```\nimport numpy as np\n", "x = np.ones(3)  # 1\n"),
    "one long comment": ("```\nimport numpy as np\nnp.e\n", "# Output:\n"),
    "many snippets": ("", "Then:\n```\nimport numpy as np\nx = np.add(x, 1)\n```\n"),
    "one long session": ("```\n", ">>> np.e\n2.7\n"),
    "commands": ("```\n", "$ f2py a.py \\\n"),
    "traceback": ("", 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nKeyError: 1\n'),
    "log": ("# Warning\n", "2024-01-01 00:00:00.0: W a.cc:1] slow\n"),
    "sentences": ("", "I expect `1` but get 2, numpy 1.2.3 works. "),
    "open f-strings": ("```\nimport numpy\n", 'f"{a["'),
    "compared versions": ("", "On 1.2.3 it prints 1, 1.2.4 vs 1.2.5: 2\nExpected: 3\n"),
    "results in comments": ("```\nimport numpy\n", "print(1)  # [1, (2, 3 on 1.2.3, 4 on 1.2.4\n"),
    "links": ("", "https://github.com/a/b/blob/c/d.py\n"),
}


def seconds(text: str) -> float:
    profile = load_profile("numpy")
    start = time.process_time()
    read_report(text + "a", profile)
    return time.process_time() - start


def time_folders(folders: list[Path]) -> None:
    texts = [path.read_text(encoding="utf-8") for folder in folders for path in folder.glob("*.md")]
    start = time.process_time()
    for text in texts:
        read_report(text, None)
    print(f"{len(texts)} reports, package guessed: {time.process_time() - start:.2f} s of CPU\n")


def time_growth() -> None:
    print(f"{'':26}{SMALL:>10,}{LARGE:>11,} characters: time per character, large over small")
    for name, (start, unit) in AWKWARD.items():
        small, large = (seconds(start + unit * (size // len(unit))) for size in (SMALL, LARGE))
        print(f"{name:26}{small:9.2f}s{large:10.2f}s{large / small * SMALL / LARGE:8.1f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        time_folders([Path(folder) for folder in sys.argv[1:]])
    time_growth()
