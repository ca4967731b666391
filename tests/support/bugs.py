"""A made-up package, `demo`, whose releases are good, bad or without the feature, and a report of its bug."""

import datetime

from reprobot.render.wording import note_in_words

GOOD = "def total(values):\n    return sum(values)\n"
BAD = "def total(values):\n    raise ValueError('the running total overflowed its buffer')\n"
ABSENT = ""
SOURCES = {"g": GOOD, "b": BAD, "-": ABSENT}
SCRIPT = "import demo\n\nprint(demo.total([1, 2]))"
TRACEBACK = """Traceback (most recent call last):
  File "/home/me/sums.py", line 3, in <module>
    print(demo.total([1, 2]))
ValueError: the running total overflowed its buffer"""


def day(number):
    return str(datetime.date(2023, 1, 1) + datetime.timedelta(days=number))


def release(index, letters, *, sources=SOURCES, first=0, **wheel):
    """One release per letter: 1.0, 1.1 and so on, ten days apart."""
    for number, letter in enumerate(letters, first):
        index.add("demo", f"1.{number}", day(10 * number), sources[letter], **wheel)


def report(version, shown=TRACEBACK, script=SCRIPT, python="3.11", more=""):
    return f"""# The total goes wrong

```python
{script}
```

```
{shown}
```

{more}

- demo version: {version}
- Python version: {python}
"""


def outcomes(findings):
    return {row.version: row.outcome for row in findings.results}


def notes(findings):
    return tuple(map(note_in_words, findings.notes))


def ends(findings):
    return findings.last_good, findings.first_bad, findings.first_fixed


NIGHTLY = {"building": {"nightly": {"distribution": "demo-nightly"}}}


def nightlies(index, letters, first_day):
    for number, letter in enumerate(letters):
        when = day(first_day + number)
        files = {"demo/__init__.py": SOURCES[letter]}
        index.add("demo-nightly", f"1.9.dev{when.replace('-', '')}", when, None, files=files)
