import os
import subprocess

import pytest

from reprobot.errors import UsageError
from reprobot.render.headline import further_facts, headline
from tests.support.bugs import BAD, GOOD, NIGHTLY, ends, nightlies, outcomes, release, report
from tests.support.index import project_files


@pytest.mark.parametrize(("letters", "found"), [("ggggbbb", ("1.3", "1.4", None)), ("bbggggg", (None, None, "1.2"))])
def test_a_range_is_bisected_in_either_direction(index, ask, letters, found):
    release(index, letters + "b")
    findings = ask(report("1.7"), mode="bisect", span="1.0..1.6")
    assert ends(findings) == found
    assert {"1.0", "1.6"} <= set(outcomes(findings)) <= {f"1.{number}" for number in range(7)}


def test_ends_that_agree_are_all_that_runs(index, ask):
    release(index, "gbbg")
    findings = ask(report("1.1"), mode="bisect", span="1.0..1.3")
    assert headline(findings) == "No boundary was found in this range. Passes on 1.0 and 1.3."


def test_a_range_of_one_release_is_refused(index, ask):
    release(index, "gb")
    with pytest.raises(UsageError, match="nothing to bisect"):
        ask(report("1.1"), mode="bisect", span="1.1..1.1")


def test_the_newest_nightly_is_a_row(index, ask):
    release(index, "b")
    nightlies(index, "bg", 5)
    findings = ask(report("1.0"), profile=NIGHTLY)
    assert outcomes(findings) == {"1.0": "reproduces", "1.9.dev20230107": "passes"}
    assert further_facts(findings) == ["The nightly passes."]
    assert findings.first_fixed is None


def test_a_nightly_that_the_reporter_names_is_used(index, ask):
    release(index, "g")
    nightlies(index, "bg", 5)
    findings = ask(report("1.9.dev20230106"), profile=NIGHTLY)
    assert (findings.reported, findings.status, findings.first_bad) == ("1.9.dev20230106", "reproduced", None)


def test_a_boundary_is_narrowed_to_neighbouring_nightlies(index, ask):
    release(index, "gb")
    nightlies(index, "ggggggbbbbb", 0)
    findings = ask(report("1.1"), mode="bisect", span="1.0..1.1", profile=NIGHTLY)
    (days,) = findings.boundaries[0].narrowings
    assert (days.before.version, days.after.version) == ("1.9.dev20230106", "1.9.dev20230107")


def test_the_exact_commit_is_found_among_200_with_broken_builds(index, ask, tmp_path):
    broken = {49, 99, 100, 124, 149, 150}
    stream = []
    for number in range(200):
        setup = "raise SystemExit(1)" if number in broken else ""
        files = project_files("demo", "1.0", f"{BAD if number >= 137 else GOOD}# {number}\n", setup=setup)
        committer = f"committer Test <test@example.invalid> {1672531200 + number * 4000} +0000"
        stream.append(f"commit refs/heads/main\nmark :{number + 1}\n{committer}")
        stream.append(data(f"Change {number}"))
        stream += [f"M 644 inline {path}\n{data(text)}" for path, text in files.items()]
    stream += ["reset refs/tags/v1.0\nfrom :1\n", "reset refs/tags/v1.1\nfrom :200\n"]
    git(tmp_path, "init", "--bare", "--initial-branch=main")
    git(tmp_path, "fast-import", "--quiet", stdin="\n".join(stream))
    release(index, "gb")
    findings = ask(report("1.1"), mode="bisect", profile={"building": {"repository": str(tmp_path)}})
    (commits,) = findings.boundaries[0].narrowings
    assert commits.after.revision == git(tmp_path, "rev-parse", "main~62")
    assert " ".join([headline(findings), *further_facts(findings)]).count("“Change 137”") == 1
    assert any(row.outcome == "untestable" for row in findings.cross_checks)
    assert len(findings.cross_checks) < 25


def data(text):
    return f"data {len(text.encode())}\n{text}"


def git(folder, *words, stdin=None):
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(
        ["git", "-C", folder, *words], input=stdin, env=plain, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()
