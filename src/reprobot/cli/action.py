"""`reprobot action`: handle the event in GITHUB_EVENT_NAME and GITHUB_EVENT_PATH."""

import argparse
import os
import tempfile
from pathlib import Path

from reprobot.bot.log import say, say_traceback
from reprobot.errors import ReprobotError, UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--package", metavar="NAME", help="the package to vary, in place of the one in the settings")
    add("--sandbox", choices=("docker", "bubblewrap"))
    add("--dry-run", action="store_true", help="run, but only print what would be written to GitHub")
    add(
        "--stage",
        choices=("all", "plan", "run", "publish", "cleanup"),
        default="all",
        help="one stage only; cleanup removes the containers that have this REPROBOT_RUN_LABEL",
    )
    add("--folder", type=Path, help="where the stages keep the plan and the results")
    add("--shard", help="the part of the plan that the run stage takes; by default all of it")
    add("--plan-digest", metavar="SHA256", help="refuse a plan that is not the one with this digest")
    add("--base", metavar="PATH", default="", help="for a pull request: the checkout or wheel without its changes")
    add("--head", metavar="PATH", default="", help="for a pull request: the checkout or wheel with them")
    add("--sweep", action="store_true", help="for Run workflow: sweep the open issues that its inputs name")
    add("--turn", type=int, metavar="N", help="whose turn it is among the slices to re-check; by default the clock's")


def main(arguments: argparse.Namespace) -> int:
    if arguments.stage == "cleanup":
        return _clean_up()
    if arguments.folder is not None:
        return _run(arguments, arguments.folder)
    if arguments.stage != "all":
        raise UsageError("A single stage needs --folder, to hand its files to the next.")
    with tempfile.TemporaryDirectory(prefix="reprobot-") as folder:
        return _run(arguments, Path(folder))


def _run(arguments: argparse.Namespace, folder: Path) -> int:
    from reprobot.bot.stages import entry

    # A workflow passes an empty string for an input that it leaves out.
    inputs = entry.Inputs(
        folder=folder,
        package=arguments.package or None,
        sandbox=arguments.sandbox,
        shard=arguments.shard or None,
        plan_digest=arguments.plan_digest or None,
        dry_run=arguments.dry_run,
        turn=arguments.turn,
        base=arguments.base,
        head=arguments.head,
        sweep=arguments.sweep,
    )
    by_name = {
        "all": entry.all_stages,
        "plan": entry.plan_stage,
        "run": entry.run_stage,
        "publish": entry.publish_stage,
    }
    try:
        return by_name[arguments.stage](inputs)
    except ReprobotError:
        raise
    except Exception:
        say_traceback("error")
        return 1


def _clean_up() -> int:
    from reprobot.sandbox.engine import remove_containers

    label = os.environ.get("REPROBOT_RUN_LABEL")
    if not label:
        raise UsageError("REPROBOT_RUN_LABEL is not set, so no container can be told to be this run's.")
    say(f"Removed {remove_containers(label)} containers.")
    return 0
