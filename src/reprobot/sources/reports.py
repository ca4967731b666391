"""Reads a report with its package's profile and the code behind its links."""

from collections.abc import Sequence
from functools import partial

from reprobot.investigate.lab import package_profile
from reprobot.options import Options
from reprobot.profiles import Profile
from reprobot.report.model import Report
from reprobot.report.posts import Post, split_posts
from reprobot.report.read import with_script
from reprobot.report.thread import read_thread
from reprobot.settings import Settings
from reprobot.sources.fetch import read_with_links
from reprobot.sources.files import is_python, read_text


def profile_for(options: Options, settings: Settings) -> Profile | None:
    """The profile of the package that the options name, with the settings' changes. None if it is to be guessed."""
    return package_profile(options.package, settings) if options.package else None


def read_posts(posts: Sequence[Post], options: Options, settings: Settings) -> Report:
    return read_thread(posts, partial(read_with_links, profile=profile_for(options, settings)), options.post)


def read_file(path: str, options: Options, settings: Settings) -> Report:
    """The report in a file: a Python script, a notebook, one post or a thread.

    If the report's own code cannot run, the code that it links to is fetched.
    """
    if is_python(path, text := read_text(path)):
        profile = profile_for(options, settings)
        return with_script(Report(package=profile.name if profile else None), text, profile)
    return read_posts(split_posts(text), options, settings)
