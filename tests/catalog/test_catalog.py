import base64
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from reprobot.catalog import client, pages
from reprobot.catalog.catalog import Catalog
from reprobot.catalog.tags import MACHINE
from reprobot.errors import IndexUnreachableError, UnknownPackageError
from reprobot.profiles import load_profile
from tests.support.index import Index


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "_PAUSES", (0, 0))


def nightly_profile(**nightly):
    return load_profile("demo", {"building": {"nightly": nightly}})


@pytest.mark.parametrize("as_html", [False, True])
def test_releases_come_in_version_order_with_dates_kinds_and_yanks(index, tmp_path, as_html):
    index.as_html = as_html
    index.add("Demo.Pkg", "10.0", "2023-03-01")
    index.add("Demo.Pkg", "9.5", "2023-01-01", yanked=True)
    index.add("Demo.Pkg", "10.0rc1", "2023-02-01")

    builds = Catalog(tmp_path).releases("demo_pkg")

    assert [(build.distribution, build.version, build.kind, build.yanked) for build in builds] == [
        ("demo-pkg", "9.5", "release", True),
        ("demo-pkg", "10.0rc1", "prerelease", False),
        ("demo-pkg", "10.0", "release", False),
    ]
    assert builds[0].uploaded == datetime(2023, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("tag", "requires_python", "pythons"),
    [
        (f"cp37-cp37m-manylinux1_{MACHINE}", None, ("3.7",)),
        (f"cp312-abi3-manylinux_2_28_{MACHINE}", None, ("3.12", "3.13", "3.14", "3.15")),
        ("py2.py3-none-any", ">=3.7.1,<3.9", ("3.7", "3.8")),
        ("py3-none-any", "==3.11.*", ("3.11",)),
        (f"cp313-cp313t-manylinux_2_28_{MACHINE}", None, ()),
        (f"cp311-cp311-manylinux_2_99_{MACHINE}", None, ()),
        (f"cp311-cp311-musllinux_1_1_{MACHINE}", None, ()),
        ("cp311-cp311-win_amd64", None, ()),
        ("py36+-none-any", None, ()),
    ],
)
def test_pythons_follow_wheel_tags_and_requires_python(index, tmp_path, tag, requires_python, pythons):
    index.add("demo", "1.0", tag=tag, requires_python=requires_python)

    assert [build.pythons for build in Catalog(tmp_path).releases("demo")] == [pythons]


def test_source_counts_only_where_no_wheel_was_made_for_this_platform(index, tmp_path):
    for version, tag in [("1.0", "cp38-cp38-win_amd64"), ("2.0", f"cp38-cp38-manylinux2014_{MACHINE}")]:
        index.add("demo", version, tag=tag)
        index.add_source("demo", version, requires_python=">=3.13")

    builds = Catalog(tmp_path).releases("demo")

    assert [build.pythons for build in builds] == [("3.13", "3.14", "3.15"), ("3.8",)]


@pytest.mark.parametrize("name", ["absent", "../etc", ""])
def test_an_unknown_package_is_an_error(index, tmp_path, name):
    with pytest.raises(UnknownPackageError):
        Catalog(tmp_path).releases(name)


def test_a_fresh_page_is_read_from_disk_without_the_heavy_libraries(index, tmp_path):
    index.add("demo", "1.0")
    Catalog(tmp_path).releases("demo")
    code = (
        "import sys, pathlib; from reprobot.catalog.catalog import Catalog;"
        "print(Catalog(pathlib.Path(sys.argv[1])).releases('demo')[0].version,"
        "{'requests', 'pypi_simple', 'pydantic'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "1.0 set()\n"
    assert index.requests == ["/simple/demo/"]


def test_an_old_page_is_revalidated(index, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "FRESH_SECONDS", 0)
    index.add("demo", "1.0")
    assert Catalog(tmp_path).releases("demo") == Catalog(tmp_path).releases("demo")
    index.add("demo", "2.0")

    assert [build.version for build in Catalog(tmp_path).releases("demo")] == ["1.0", "2.0"]


def test_a_damaged_page_is_fetched_again(index, tmp_path):
    index.add("demo", "1.0")
    Catalog(tmp_path).releases("demo")
    (page,) = (tmp_path / "pages").iterdir()
    page.write_bytes(page.read_bytes().replace(b'"1.0"', b'"7.0"'))

    assert Catalog(tmp_path).releases("demo")[0].version == "1.0"


@pytest.mark.parametrize("fault", [503, 403, "stall", "truncate", "garble"])
def test_a_faulty_index_is_an_error_that_is_not_remembered(index, tmp_path, monkeypatch, fault):
    monkeypatch.setenv("UV_HTTP_TIMEOUT", "1")
    index.add("demo", "1.0")
    index.faults["demo"] = fault
    catalog = Catalog(tmp_path)
    with pytest.raises(IndexUnreachableError):
        catalog.releases("demo")
    index.faults.clear()

    assert len(catalog.releases("demo")) == 1


def test_an_indexs_password_is_used_but_never_stored_or_shown(index, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//user:s3cret@"))
    index.authorization = "Basic " + base64.b64encode(b"user:s3cret").decode()
    index.add("demo", "1.0")
    index.faults["broken"] = 500

    assert len(Catalog(tmp_path).releases("demo")) == 1
    assert not any(b"s3cret" in page.read_bytes() for page in (tmp_path / "pages").iterdir())
    with pytest.raises(IndexUnreachableError) as raised:
        Catalog(tmp_path).releases("broken")
    assert "s3cret" not in str(raised.value)


def test_the_first_index_that_holds_a_name_provides_it(index, tmp_path, monkeypatch):
    index.add("demo", "9.0")
    index.add("other", "1.0")
    with Index() as private:
        private.add("demo", "1.0")
        monkeypatch.setenv("UV_INDEX", f"private={private.url}")
        catalog = Catalog(tmp_path)

        assert [build.version for name in ("demo", "other") for build in catalog.releases(name)] == ["1.0", "1.0"]


def test_nightlies_are_in_order_of_upload_and_only_for_this_platform(index, tmp_path):
    index.add("demo-nightly", "2.0.dev1", "2023-01-01")
    index.add("demo-nightly", "1.9.dev2", "2023-01-02")
    index.add("demo-nightly", "1.9.dev3", "2023-01-03", tag="cp311-cp311-macosx_12_0_arm64")
    catalog = Catalog(tmp_path)

    builds = catalog.nightlies(nightly_profile(distribution="demo-nightly"))

    assert [(build.version, build.kind) for build in builds] == [("2.0.dev1", "nightly"), ("1.9.dev2", "nightly")]
    assert catalog.nightlies(load_profile("demo")) == []


def test_a_nightly_tells_the_commit_in_its_version(index, tmp_path):
    index.add("demo", "2.0.dev0+git20230101.abc1234", None)
    index.add("demo", "3.0.dev0+12.gdef5678", None)

    builds = Catalog(tmp_path).nightlies(nightly_profile(index=index.url))

    assert [(build.revision, build.uploaded) for build in builds] == [("abc1234", None), ("def5678", None)]


def test_a_nightly_index_is_asked_once_and_not_waited_for(index, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_IMPATIENT_SECONDS", 0.2)
    index.faults["demo"] = "stall"

    with pytest.raises(IndexUnreachableError, match="no answer in time"):
        Catalog(tmp_path).nightlies(nightly_profile(index=index.url))

    assert index.requests == ["/simple/demo/"]


@pytest.mark.parametrize(
    ("lines", "repository"),
    [
        (["Home-page: https://github.com/o/demo.git"], "https://github.com/o/demo"),
        (
            [
                "Project-URL: Funding, https://github.com/sponsors/someone",
                "Project-URL: Chat, https://github.com/o/community",
                "Project-URL: Source Code, https://github.com/o/demo/tree/main",
            ],
            "https://github.com/o/demo",
        ),
        (["Project-URL: Source, file:///etc", "Home-page: https://example.org/o/demo"], None),
    ],
)
def test_the_repository_comes_from_the_latest_releases_metadata(index, tmp_path, lines, repository):
    index.add("demo", "1.0")
    index.files[index.add("demo", "2.0")].metadata += "\n".join(lines)

    assert Catalog(tmp_path).repository(load_profile("demo")) == repository
