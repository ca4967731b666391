"""A sweep of a folder of reports against a loop of `reprobot run --quick`, each from an empty cache.

    python -m benchmarks.sweep FOLDER --package NAME [--sample 15] [--keep FOLDER]

The loop runs a random sample of the reports. Its time for the whole folder is estimated from that, without the first
report's time, which includes the cache's start. The exit code is 1 if a bound is broken.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.process import Measured, measure

LEAST_RATIO, MOST_MEGABYTES = 2, 400


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--package", required=True)
    parser.add_argument("--sample", type=int, default=15)
    parser.add_argument("--sandbox", choices=("docker", "bubblewrap"), default="bubblewrap")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the sweep's JSON and page here")
    arguments = parser.parse_args()

    def run(cache: str, *words: str) -> Measured:
        variables = {name: value for name, value in os.environ.items() if name != "REPROBOT_CACHE_GB"}
        options = ["--json", f"--package={arguments.package}", f"--sandbox={arguments.sandbox}"]
        return measure([*words, *options], {**variables, "REPROBOT_CACHE_DIR": cache}, Path.cwd())

    with tempfile.TemporaryDirectory() as cache:
        page = [f"--html={arguments.keep / 'sweep.html'}"] if arguments.keep else []
        sweep = run(cache, "sweep", str(arguments.folder), *page)
    if arguments.keep:
        (arguments.keep / "sweep.json").write_text(sweep.output)
    reports = json.loads(sweep.output)["reports"]
    print(f"Sweep: {sweep.seconds:.0f} s, {sweep.megabytes} MB, {dict(Counter(each['group'] for each in reports))}")

    # A report that needs no environment takes the loop a fraction of a second, so it is neither drawn nor counted.
    runnable = [each for each in reports if each["outcomes"]]
    seconds, differing = [], []
    with tempfile.TemporaryDirectory() as cache:
        for report in sorted(random.Random(0).sample(runnable, arguments.sample), key=reports.index):
            alone = run(cache, "run", report["source"], "--quick")
            group = json.loads(alone.output)["group"]
            seconds.append(alone.seconds)
            differing += [report["source"]] if group != report["group"] else []
            print(f"{alone.seconds:6.0f} s  {report['source']}: {group}; in the sweep, {report['group']}", flush=True)
    loop = statistics.mean(seconds[1:]) * len(runnable)
    error = statistics.stdev(seconds[1:]) / (len(seconds) - 1) ** 0.5 * len(runnable)
    ratio = loop / sweep.seconds
    print(f"Loop: {loop:.0f} s for {len(runnable)} reports, standard error {error:.0f} s. Ratio: {ratio:.1f}x.")
    return int(bool(differing) or ratio < LEAST_RATIO or sweep.megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
