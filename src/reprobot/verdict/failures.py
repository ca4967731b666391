"""Whether a failure is the one that the report shows, or the one that the baseline had."""

import re

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Failure
from reprobot.text import one_line
from reprobot.verdict.messages import fatal_line, is_distinctive, likeness, unwrapped, words
from reprobot.verdict.model import Agreement, Reason
from reprobot.verdict.script import Script

LONGEST_QUOTE = 160
"""The most characters in a reason's quote."""
_CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGTRAP")
"""The signals that count as the same crash, since one fault can end in any of them, depending on the build."""


def agrees_with_report(failure: Failure, symptom: Symptom, script: Script) -> tuple[Agreement, ...]:
    """What the failure has in common with the reported symptom. Empty if they are different failures."""
    # A traceback from the reporter's real program may name a line that the script does not have.
    named = script.find(symptom.line)
    same_line = any(place in named for place in failure.places) if named and failure.places else None
    line: tuple[Agreement, ...] = ("line",) if same_line else ()
    if symptom.kind == "crash":
        is_crash = failure.kind == "crash" and (failure.name in _CRASHES or symptom.signal in (None, failure.name))
        known = fatal_line(symptom.message)
        message: tuple[Agreement, ...] = (
            ("message",) if known and likeness(known, failure.message) != "different" else ()
        )
        return ("signal", *message, *line) if is_crash and (same_line is not False or message) else ()
    if failure.kind != "exception":
        return ()
    name = (symptom.exception or "").rpartition(".")[2]
    if not symptom.message:
        return ("class", *line) if name == failure.bare_name and same_line is not False else ()
    like = likeness(symptom.message, failure.message)
    is_vague = len(words(symptom.message)) < 3 or failure.is_a("AssertionError")
    if like == "different" or (is_vague and name and not failure.is_a(name)):
        return ()
    if same_line is False and (is_vague or like == "reworded"):
        return ()
    same_class: tuple[Agreement, ...] = ("class",) if failure.is_a(name) else ()
    return (*same_class, "message" if like == "same" else "reworded-message", *line)


def is_same_failure(failure: Failure, known: Failure, script: Script) -> bool:
    """Whether a run's failure is the baseline's `known` one, allowing for a reworded message or another signal."""
    if failure.kind != known.kind:
        return False
    same_place = shares_place(failure, known)
    if failure.kind == "crash":
        return same_place and (failure.name == known.name or {failure.name, known.name} <= set(_CRASHES))
    if failure.kind == "exit":
        return failure.name == known.name
    same_class = failure.is_a(known.bare_name)
    like = likeness(known.message, failure.message)
    if not same_place:
        return like == "same" and is_distinctive(known.message)
    if like != "different":
        return same_class or (len(words(known.message)) >= 3 and not known.is_a("AssertionError"))
    return failure.name == known.name and _refuses_the_same_input(failure, known, script)


def shares_place(failure: Failure, known: Failure) -> bool:
    """Whether the innermost statement of either failure is on the other's stack. True if a stack is unknown.

    The stacks need not be equal: a library may hide inner frames, or run a rewritten copy of the script's function.
    """
    if not (failure.places and known.places):
        return True
    return failure.places[-1] in known.places or known.places[-1] in failure.places


def describe(failure: Failure, output: str = "") -> Reason:
    """A reason that quotes the failure in one line. For an exit code it adds the last line of `output`."""
    if failure.kind == "exit":
        return Reason(
            "exit-code", one_line(": ".join([failure.name, *output[-2000:].strip().splitlines()[-1:]]), LONGEST_QUOTE)
        )
    message = re.sub(r"^\w+Error: | \(/[^()]*\)$", "", unwrapped(failure.message).partition("\n")[0])
    return Reason("failure", one_line(": ".join(filter(None, [failure.bare_name, message])), LONGEST_QUOTE))


def _refuses_the_same_input(failure: Failure, known: Failure, script: Script) -> bool:
    """Whether both messages quote the same string from the failing statement, and the class is not a built-in one."""
    strings = re.findall(r"""["']([^"'\n]{4,200})["']""", script.text(known.place))
    return "." in known.name and any(each in known.message and each in failure.message for each in strings)
