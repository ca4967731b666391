"""Version 1 of the stored state to version 2, as plain JSON values."""

from typing import Any

Json = dict[str, Any]

_NO_NIGHTLY = "No nightly was run: its index could not be reached."


def upgraded(state: Json) -> Json:
    """A version 1 state as version 2.

    Version 1 has no oracle. The first re-check that has something to run makes one from the symptoms.
    """
    if not (approved := state.get("approved")):
        return state
    findings = approved["findings"]
    symptom, program = findings.get("symptom"), findings.get("program")
    symptoms = [*_observed_symptoms(findings.get("signature"), symptom), symptom, program and program.get("symptom")]
    confirmed: Json = next(
        (row for row in findings.get("results", ()) if row["version"] == findings.get("confirmed")), {}
    )
    changes = {
        "results": [_row(row) for row in findings.get("results", ())],
        "notes": [_note(text) for text in findings.get("notes", ())],
        "differences": [_note(text) for text in findings.get("differences", ())],
        "program": program and program | {"symptoms": list(filter(None, symptoms))},
        "oracle": {"symptom": symptom},
        "setup": {"column": {}, "python": confirmed.get("python"), "is_light": findings.get("light", True)},
        "stored_match": findings.get("matched", ""),
    }
    return state | {"approved": approved | {"findings": findings | changes}}


def _observed_symptoms(signature: Json | None, symptom: Json | None) -> list[Json]:
    """How the confirming run ended, as a list of at most one symptom. The report's may be too vague to match."""
    if not signature:
        return []
    if signature.get("exception") or signature.get("signal"):
        return [
            signature
            | {"kind": "exception" if signature.get("exception") else "crash", "actual": signature.get("output", "")}
        ]
    is_output = symptom and symptom["kind"] == "wrong-output" and not symptom.get("actual") and signature.get("output")
    return [symptom | {"actual": signature["output"]}] if symptom and is_output else []


def _row(row: Json) -> Json:
    reason = {"kind": "stored", "quote": row["detail"]} if row.get("detail") else {}
    return row | {"reason": reason, "note": _note(row["note"]) if row.get("note") else None}


def _note(text: str) -> Json:
    return {"kind": "no-nightly"} if text == _NO_NIGHTLY else {"kind": "text", "values": [text]}
