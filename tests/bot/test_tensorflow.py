"""A label event on a real TensorFlow bug, with TensorFlow's own wheels in Docker."""

import json
from datetime import UTC, datetime
from urllib.parse import urljoin

import requests
from pypi_simple import ACCEPT_JSON_ONLY, PYPI_SIMPLE_ENDPOINT

from tests.support.github_bot import state_of, visible
from tests.support.index import Index

RELEASES = ("2.1.0", "2.1.1")
REPORT = """I am on TensorFlow 2.1.0 with Python 3.7.

```python
import tensorflow as tf

steps = tf.constant(3)
print(tf.range(steps, dtype=tf.float32))
```

```
ValueError: Tensor conversion requested dtype float32 for Tensor with dtype int32
```
"""


class ShortHistory(Index):
    """Lists only RELEASES of TensorFlow, to keep the test short. Their files and all other packages are PyPI's."""

    def page(self, name):
        if name != "tensorflow":
            return None
        reply = requests.get(f"{PYPI_SIMPLE_ENDPOINT}{name}/", headers={"Accept": ACCEPT_JSON_ONLY}, timeout=60)
        page = reply.json()
        files = [file for file in page["files"] if file["filename"].split("-")[1] in RELEASES]
        files = [{**file, "url": urljoin(reply.url, file["url"])} for file in files]
        return reply.headers["Content-Type"], json.dumps({**page, "files": files, "versions": RELEASES}).encode()


def test_the_label_leaves_exactly_one_comment_with_the_table(bot, github, docker_sandbox, monkeypatch):
    (bot.folder / ".github/reprobot.yml").write_text("profile: {building: {nightly: null}}")
    issue = github.open_issue(REPORT, "tf.range does not cast", created=datetime(2020, 1, 20, tzinfo=UTC))
    with ShortHistory() as index:
        monkeypatch.setenv("UV_INDEX", index.url)
        assert bot.handle(github.labelled(issue), "--package", "tensorflow") == 0

    assert len(issue.comments) == 1
    assert "| **2.1.0** (reported) | ❌&nbsp;reproduces: `ValueError: Tensor conversion" in visible(issue)
    assert "| 2.1.1 (latest) | ❌&nbsp;reproduces" in visible(issue)
    findings = state_of(issue).approved.findings
    assert (findings.sandbox, findings.status) == ("docker", "reproduced")
    assert issue.labels == ["reproduced"]
