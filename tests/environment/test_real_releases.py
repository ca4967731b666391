"""Releases from the real index, each of which needs something that a plain install does not do."""

import pytest

from reprobot.catalog.pythons import choose_python
from tests.support.workbench import Workbench

SLOW = [
    ("tensorflow", "1.13.1", "tensorflow", "source-only dependencies"),
    ("tensorflow", "2.12.0", "tensorflow", "a dependency whose wheel came late"),
    ("keras", "2.9.0", "keras", "a backend of the same series"),
    ("keras", "3.4.0", "keras", "a backend that it does not declare"),
    ("pandas", "0.23.4", "pandas", "metadata that is no longer valid"),
]


@pytest.mark.parametrize(
    ("package", "version", "module", "needs"),
    [
        ("jinja2", "2.8", "jinja2", "Python 3.6, and a setup.py with optional C"),
        *(pytest.param(*row, marks=pytest.mark.slow) for row in SLOW),
    ],
)
def test_an_old_release_imports(any_sandbox, shared_cache, package, version, module, needs):
    bench = Workbench(shared_cache, any_sandbox, package)
    build = bench.build(version)

    assert bench.output(f"import {module}; print({module}.__version__)", build, choose_python(build, None)) == version
