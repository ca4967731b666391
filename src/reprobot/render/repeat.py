"""The command that repeats an investigation on one's own machine."""

import shlex

from reprobot.investigate.model import Findings
from reprobot.render.origin import Origin


def repeat_command(findings: Findings, origin: Origin) -> str:
    options, rows = findings.options, [row for row in findings.results if row.kind != "local"]
    needs_bisect = findings.mode == "bisect" or any(boundary.narrowings for boundary in findings.boundaries)
    words = ["reprobot", "bisect" if needs_bisect else "run", origin.source]
    if findings.mode == "bisect" and rows:
        words.append(f"{rows[0].version}..{rows[-1].version}")
    values = [
        ("--package", findings.package),
        ("--script", origin.script),
        ("--reported", options.reported),
        ("--date", None if origin.is_issue else options.date),
        ("--versions", options.versions if findings.mode == "versions" else None),
        ("--python", ",".join(options.pythons)),
        ("--backend", ",".join(options.backends)),
        *(("--with", requirement) for requirement in options.requirements),
        *(("--env", setting) for setting in options.variables),
        ("--from", options.post),
        ("--same", ",".join(options.same)),
        ("--timeout", options.timeout),
        ("--repeat", options.repeat),
    ]
    words += [word for flag, value in values if value for word in (flag, str(value))]
    # Joined by `=`, so that a text that starts with a hyphen is not taken for an option.
    words += [f"--expect={options.expect}"] if options.expect else []
    flags = {"--confirm": options.confirm, "--gpu": options.gpu, "--quick": options.quick}
    words += [flag for flag, is_set in flags.items() if is_set]
    return shlex.join(words)
