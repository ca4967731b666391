"""Investigates a backlog on this machine, going on from where an earlier sweep stopped."""

from collections.abc import Iterator, Sequence

from reprobot.errors import ReprobotError
from reprobot.investigate.entry import investigate
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import Findings
from reprobot.investigate.versions import latest_of
from reprobot.sweep.backlog import Item
from reprobot.sweep.batches import REPORTS_AT_ONCE, as_finished, environment_order
from reprobot.sweep.journal import Journal


def answered_before(item: Item, lab: Lab, journal: Journal) -> Findings | None:
    """An earlier sweep's findings for the item. None if the report has changed or a release has come out since."""
    findings = journal.findings(item.request)
    if findings and findings.latest:
        latest = latest_of(lab.catalog.releases(findings.package))
        return findings if latest.version == findings.latest else None
    return findings


def run_items(items: Sequence[Item], lab: Lab, journal: Journal) -> Iterator[tuple[Item, Findings | ReprobotError]]:
    """Investigate the items, and yield each as it finishes, with its findings or its error."""

    def run(item: Item) -> Findings | ReprobotError:
        try:
            findings = investigate(item.request, lab, journal=journal.runs(item.request))
            journal.finish(item.request, findings)
        except ReprobotError as error:
            return error
        except Exception as error:
            return ReprobotError(f"reprobot met an error of its own ({error!r}).")
        return findings

    # Reach the index and open the sandbox now, so that a failure is one error and not one for every report.
    for package in {item.request.options.package for item in items if item.request.report.programs_to_run}:
        if package:
            lab.catalog.releases(package)
        lab.sandbox  # noqa: B018
    return as_finished(run, sorted(items, key=lambda item: environment_order(item.request)), REPORTS_AT_ONCE)
