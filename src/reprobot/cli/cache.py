"""`reprobot cache`: show the cache's size by part, after pruning or clearing it if asked."""

import argparse
from pathlib import Path

from reprobot.cache import budget, store

# Hard-linked files are counted under the first part that holds them.
_PARTS = {
    "Packages": ("wheels", "bytecode"),
    "Environments": ("environments",),
    "Interpreters and CUDA": ("conda", "conda-packages"),
    "Repositories": ("repositories",),
    "Models and data sets": ("downloads",),
    "Sweeps": ("sweeps",),
    "Index pages and locks": ("pages", "locks", "resolver", "conda-index"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--prune", action="store_true", help="evict what was used longest ago, down to the budget")
    action.add_argument("--clear", action="store_true", help="remove everything that no run is using")


def main(arguments: argparse.Namespace) -> None:
    cache, most = store.cache_dir(), budget.budget_bytes()
    if cache.is_dir() and arguments.clear:
        budget.clear(cache)
    elif cache.is_dir() and arguments.prune:
        budget.make_room(cache, most)
    print(_usage(cache, most))


def _usage(cache: Path, most: int) -> str:
    seen: set[int] = set()
    sizes = {part: budget.disk_use(*(cache / name for name in names), seen=seen) for part, names in _PARTS.items()}
    lines = [f"{part:<22}{size / budget.GB:6.2f} GB" for part, size in (sizes | {"Total": sum(sizes.values())}).items()]
    return "\n".join([str(cache), *lines]) + f" of {most / budget.GB:g} GB"
