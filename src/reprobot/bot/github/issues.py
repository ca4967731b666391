"""Fetches an issue that the command line names, by URL or as owner/repo#N. PyGithub is imported only then."""

import datetime
import os
import re
from urllib.parse import urlsplit

from reprobot.errors import SourceError
from reprobot.report.posts import Post

REPOSITORY = r"[A-Za-z0-9][\w-]*/[\w.-]*\w[\w.-]*"
_SHORT = re.compile(rf"(?P<repository>{REPOSITORY})#(?P<number>\d+)", re.ASCII)
_URL = re.compile(
    rf"(?:https?://|(?=(?:www\.)?github\.com/))(?:www\.)?(?P<host>[^/\s]+)"
    rf"/(?P<repository>{REPOSITORY})/(?:issues|pull)/(?P<number>\d+)/?(?:[?#]\S*)?",
    re.ASCII,
)


def is_issue_reference(text: str) -> bool:
    return _match(text) is not None


def issue_url(reference: str) -> str | None:
    found = _match(reference)
    if found is None:
        return None
    host = found.groupdict().get("host")
    server = f"https://{host}" if host else _server_url()
    return f"{server}/{found['repository']}/issues/{found['number']}"


def fetch_issue(reference: str) -> tuple[list[Post], datetime.date]:
    """The issue's posts, and the day it was opened."""
    from reprobot.bot.github.api import Refused, api_from_environment
    from reprobot.bot.github.payloads import Comment, Issue
    from reprobot.bot.github.threads import posts_of

    found = _match(reference)
    if found is None:
        raise SourceError(f"{reference} is neither an issue's URL nor of the form owner/repo#123.")
    api = api_from_environment()
    host = found.groupdict().get("host")
    servers = {urlsplit(url).netloc for url in (_server_url(), api.url)}
    if host and host.lower() not in servers:
        raise SourceError(f"To read issues on {host}, set GITHUB_API_URL to its API, such as https://{host}/api/v3.")
    try:
        issue = api.get(f"/repos/{found['repository']}/issues/{found['number']}", Issue)
    except Refused as error:
        if error.status == 410:
            raise SourceError(f"{reference} has been deleted.") from None
        if error.status == 404:
            raise SourceError(f"There is no issue {reference}; if it is private, set GITHUB_TOKEN.") from None
        raise
    if issue.is_pull_request:
        raise SourceError(f"{reference} is a pull request, not an issue.")
    # If the issue was transferred, its comments are in the new repository.
    repository = (issue.repository_url or "").partition("/repos/")[2] or found["repository"]
    comments = api.pages(f"/repos/{repository}/issues/{issue.number}/comments", Comment)
    # Roles are not looked up, since that takes write access to the repository.
    posts = posts_of(issue, comments, may_triage=lambda _: False)
    return posts, issue.created_at.date() if issue.created_at else datetime.date.today()


def _server_url() -> str:
    return os.environ.get("GITHUB_SERVER_URL") or "https://github.com"


def _match(text: str) -> re.Match[str] | None:
    return _SHORT.fullmatch(text.strip()) or _URL.fullmatch(text.strip())
