"""Asks the reported build where it keeps the names that a script uses without importing them."""

import json
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from reprobot.environment.jobs import inside
from reprobot.investigate.case import Case
from reprobot.report.model import Program, Report, Step
from reprobot.report.program.public_names import names_to_look_up, with_imports
from reprobot.report.vocabulary import vocabulary_of


def with_names_looked_up(case: Case) -> Report:
    """The report, with imports added to each program that lacks only public names of the package or of `typing`."""
    programs = tuple(with_imports(each, _modules_of_missing_names(case, each)) for each in case.report.programs)
    return replace(case.report, programs=programs)


def _modules_of_missing_names(case: Case, program: Program) -> dict[str, str]:
    """For each name that the program lacks, the module of the reported build that has it."""
    if not (wanted := names_to_look_up(program)):
        return {}
    question = json.dumps([vocabulary_of(case.profile).modules, wanted])
    search = Program((Step("python", inside("names.py"), "_names.py", (question,)),))
    recipe = case.reporters_recipe(case.reported, program, case.columns[0])
    for run in case.cells.usable(recipe, search, case.limits(), lambda _: False).plain[:1]:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(run.run.last_step.stdout.rstrip().rpartition("\n")[2], type=dict[str, str])
    return {}
