"""Makes the oracle from the runs that showed the symptom, and learns the right output from other builds."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Failure, Place, Printed
from reprobot.verdict.evidence import Evidence, is_at, steady_output
from reprobot.verdict.failures import is_same_failure
from reprobot.verdict.matching import Match, find_value
from reprobot.verdict.messages import similar_lines, unwrapped
from reprobot.verdict.model import Lines, Oracle
from reprobot.verdict.noise import ANY, VARIES
from reprobot.verdict.values import Closeness, compare

_MOST_OUTPUT = 8000
_MOST_MESSAGE = 2000
_MOST_USUAL = 40


def confirmed_oracle(found: Match, runs: Sequence[Evidence]) -> Oracle:
    """The oracle for a symptom that was seen.

    `runs` are those of one build that show the match. One of them should tell which statements ran.
    """
    symptom, failure, script = found.symptom, found.failure, runs[0].script
    failures = [each for run in runs for each in run.failures]
    same = [each for each in failures if failure and is_same_failure(each, failure, script)]
    stacks = [each.places for each in same] or [(each.place,) for each in found.lines if each.place]
    places = [place for stack in stacks if (place := script.deciding(stack))]
    if symptom.kind == "hang":
        places = [script.loop_around(place) for place in (failure.places if failure else ())][-1:]
    elif not places:
        places = _statements_that_ran(runs)
    usual = {(each.bare_name, each.place): None for each in failures if each not in same and each != runs[0].ending}
    warnings = similar_lines(symptom.message, runs[0].text) if symptom.kind == "warning" else ()
    return Oracle(
        symptom=symptom if found.agreed or not failure else _symptom_of(failure, symptom),
        is_confirmed=True,
        failure=failure and replace(failure, message=unwrapped(failure.message)[:_MOST_MESSAGE]),
        places=tuple(sorted(set(places))),
        wrong=_steady_lines(found.lines, runs) if symptom.kind == "wrong-output" else (),
        usual=tuple(usual)[:_MOST_USUAL],
        usual_lines=tuple(line[:300] for line in warnings)[:_MOST_USUAL],
        exit_code=runs[0].run.last_step.exit_code,
    )


def unconfirmed_oracle(symptom: Symptom | None, runs: Sequence[Evidence]) -> Oracle:
    """The oracle for a symptom that no run showed. Builds can still pass, or differ in output from these `runs`."""
    if not runs:
        return Oracle(symptom)
    script, clean = runs[0].script, [run for run in runs if not run.ending]
    named = script.find(symptom.line) if symptom else []
    places = [place for each in named[:1] if len(named) == 1 and (place := script.deciding([each]))]
    is_command = any(step.kind == "shell" for step in script.program.steps)
    own = [
        each
        for each in (clean[0].output if len(clean) > 1 else ())
        if each.is_direct or "print" in script.text(each.place) or (is_command and not each.place)
    ]
    return Oracle(symptom, places=tuple(places), wrong=_steady_lines(own, clean) if own else ())


def with_right_output(oracle: Oracle, *builds: Sequence[Evidence]) -> Oracle:
    """The oracle with `right` set to what these builds print in place of the wrong output.

    Each of `builds` is one build's runs. The oracle is unchanged unless they all print the same new output somewhere.
    """
    wrong, right = [], []
    for known in oracle.wrong:
        seen = [_printed_instead(known, runs) for runs in builds]
        if None in seen or not all(compare(seen[0].lines, each.lines) for each in seen if each and seen[0]):
            continue
        still_wrong = Closeness.ROUGH if known.is_whole else Closeness.SAME_VALUE
        if seen[0] and compare(known.lines, seen[0].lines) < still_wrong:
            wrong.append(known)
            right.append(seen[0])
    return replace(oracle, wrong=tuple(wrong), right=tuple(right)) if right else oracle


def printed_instead_of(expected: str, runs: Sequence[Evidence], good: Evidence) -> tuple[Printed, ...]:
    """What the first of `runs` prints at the statements where the `good` run prints the expected output."""
    places = {good.output[index].place for index in find_value(expected, good, good.output).lines}
    right = Counter(each.text for each in good.output)
    return tuple(each for each in runs[0].output if each.place in places and (each.place or not right[each.text]))


def _printed_instead(known: Lines, runs: Sequence[Evidence]) -> Lines | None:
    """What these runs of one build print at the statement of `known`. None if that is too long, or all noise."""
    lines = [each.text for each in steady_output(runs) if is_at(each, known)]
    if not known.is_whole and not set(lines).isdisjoint(known.lines):
        return known
    kept = lines if known.is_whole else [line for line in lines if _has_more_than_noise([line])]
    is_usable = (not lines or _has_more_than_noise(lines)) and sum(map(len, kept)) <= _MOST_OUTPUT
    return replace(known, lines=tuple(kept), is_whole=known.is_whole or not kept) if is_usable else None


def _steady_lines(chosen: Iterable[Printed], runs: Sequence[Evidence]) -> tuple[Lines, ...]:
    """The chosen lines of the first run, by statement, with noise masked."""
    groups: dict[Place | None, list[Printed]] = {}
    for each in chosen:
        groups.setdefault(each.place, []).append(each)
    pairs = list(zip(runs[0].output, steady_output(runs), strict=True))
    found, room = [], _MOST_OUTPUT
    for place, group in groups.items():
        known, texts = Lines(place, (), is_direct=all(each.is_direct for each in group)), {each.text for each in group}
        there = [(raw.text, steady.text) for raw, steady in pairs if is_at(raw, known)]
        lines = [steady for raw, steady in there if raw in texts or steady in texts]
        kept = [line for line in lines if (room := room - len(line) - 1) >= 0]
        if _has_more_than_noise(kept):
            found.append(replace(known, lines=tuple(kept), is_whole=len(kept) == len(there)))
    return tuple(found)


def _has_more_than_noise(lines: Iterable[str]) -> bool:
    """Whether some line holds more than masked noise. An empty line counts, since it can be a result."""
    return any(line.strip(f" {ANY}{VARIES}") or not line for line in lines)


def _statements_that_ran(runs: Sequence[Evidence]) -> list[Place]:
    """The statements that a build must reach to get as far as these runs did. For a symptom with no line to blame."""
    script = runs[0].script
    ran = next((run.ran for run in runs if run.ran is not None), frozenset())
    return [place for each in ran if not script.is_import(each) and (place := script.deciding([each]))]


def _symptom_of(failure: Failure, vague: Symptom) -> Symptom:
    """A symptom that describes this failure, to replace a `vague` one that only says that the script fails."""
    if failure.kind == "crash":
        return Symptom("crash", signal=failure.name, source=vague.source)
    if failure.kind == "exit":
        return Symptom("exit-code", exit_code=int(failure.name), source=vague.source)
    return Symptom("exception", failure.name, failure.message[:_MOST_MESSAGE], source=vague.source)
