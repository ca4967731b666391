"""One run of a script in an installed environment, with the downloads that it turns out to need."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from reprobot.downloads.downloads import Downloads
from reprobot.downloads.proxy import without_proxy
from reprobot.environment.environments import Environments
from reprobot.environment.model import Environment
from reprobot.investigate.lab import Lab
from reprobot.sandbox.model import Job, Limits, Run, StepRun
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.missing_resources import missing_resource
from reprobot.verdict.script import Script

_ROOM_FOR_OUTPUT = 1 << 30
"""Bytes of memory for all the long output of an investigation, which is kept so that it can be judged again."""
_LONG_OUTPUT = 1 << 20
_BYTES_PER_LINE = 300


class Runner:
    def __init__(self, lab: Lab, downloads: Downloads) -> None:
        self._lab, self._downloads = lab, downloads
        self._room = _ROOM_FOR_OUTPUT

    def run(
        self, environments: Environments, environment: Environment, script: Script, limits: Limits, **watch: bool
    ) -> Evidence:
        """Runs the script offline, and again with downloads if it fails for want of the network.

        `watch` is `is_traced` or `is_measured`.
        """

        def run_once(edit: Callable[[Job], Job] = lambda job: job) -> Run:
            with self._lab.running:
                return environments.run(environment, script.program, limits, lambda job: edit(replace(job, **watch)))

        downloads = self._downloads
        offline = None if downloads.is_in_use else Evidence(self._within_room(run_once()), script)
        if offline and not _needs_the_network(offline):
            return offline
        while True:
            served = downloads.served()
            run, asked = without_proxy(run_once(partial(downloads.with_proxy, served)))
            if not downloads.fetch_missed(asked, served):
                # With nothing to serve, the proxy would only have changed the error.
                run = offline.run if offline and not served else self._within_room(run)
                return Evidence(run, script, downloads.refusal(asked))

    def _within_room(self, run: Run) -> Run:
        """The run as it is, or cut to the end of its output once an investigation has kept too much long output."""
        streams = [text for step in run.steps for text in (step.stdout, step.stderr)]
        size = sum(3 * len(text) + _BYTES_PER_LINE * text.count("\n") for text in streams)
        if run.limit != "output" and size <= max(self._room, _LONG_OUTPUT):
            self._room -= size if size > _LONG_OUTPUT else 0
            return run
        steps = (StepRun(None, stdout=step.stdout[-10_000:], stderr=step.stderr[-10_000:]) for step in run.steps)
        return replace(run, steps=tuple(steps), limit="output")


def _needs_the_network(run: Evidence) -> bool:
    reasons = (missing_resource(failure, run.script) for failure in run.failures)
    return any(reason and reason.kind == "needs-network" for reason in reasons)
