"""The scratch folder on disk that a build gets."""

from reprobot.sandbox.model import ON_DISK
from tests.support.jobs import python_job

WRITE = f"""
import os, time
assert not os.listdir({ON_DISK!r})
os.makedirs({ON_DISK!r} + "/a")
with open({ON_DISK!r} + "/a/b", "wb") as file:
    for _ in range(30):
        file.write(bytes(10 << 20))
        os.fsync(file.fileno())
os.chmod({ON_DISK!r} + "/a", 0o500)
time.sleep(float(os.environ["WAIT"]))
"""


def test_it_holds_more_than_memory_does_has_a_cap_and_is_gone_afterwards(sandbox, python_prefix, shared_cache):
    def run(disk_mb, wait):
        limits = {"memory_mb": 150, "disk_mb": disk_mb}
        return sandbox.run(python_job(python_prefix, WRITE, has_disk=True, limits=limits, variables={"WAIT": wait}))

    assert run(1000, "0").succeeded
    assert run(100, "60").limit == "disk"
    assert not list((shared_cache / "environments").glob(".scratch-*/*/disk/a"))


def test_a_snippet_has_none(sandbox, python_prefix):
    assert sandbox.run(python_job(python_prefix, f"open({ON_DISK!r} + '/a', 'w')")).last_step.raised.is_a("OSError")
