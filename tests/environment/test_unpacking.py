import contextlib
import io
import random
import tempfile
import zipfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from reprobot.environment.unpacking import BadWheelError, unpack
from tests.support.index import wheel_files, zipped


@contextlib.contextmanager
def unpacked(wheel):
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "wheel").write_bytes(wheel)
        unpack(Path(name) / "wheel", Path(name) / "out", ())
        yield Path(name) / "out"


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from([0, 1, 2**17 - 1, 2**17, 2**19, 2**20 + 1])), max_size=3),
    st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]),
)
def test_files_come_out_as_they_went_in(runs, method):
    content = b"".join(random.Random(size).randbytes(size) if noisy else bytes(size) for noisy, size in runs)
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", method) as archive:
        archive.writestr("demo/data", content)

    with unpacked(wheel.getvalue()) as folder:
        assert (folder / "site/demo/data").read_bytes() == content


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_wheel_is_refused_or_gives_the_right_content(data):
    files = wheel_files("demo", "1.0", "answer = 42\n" * 20, scripts={"tool": "demo:main"})
    wheel = bytearray(zipped(files))
    wheel[data.draw(st.integers(0, len(wheel) - 1))] ^= data.draw(st.integers(1, 255))

    with contextlib.suppress(BadWheelError), unpacked(bytes(wheel)) as folder:
        for module in folder.glob("site/demo/__init__.py"):
            assert module.read_text() == files["demo/__init__.py"]
