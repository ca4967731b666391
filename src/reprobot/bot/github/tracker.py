"""One repository's issues: every endpoint that the bot uses."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

import msgspec
from msgspec import Struct

from reprobot.bot.github.api import Api, Refused
from reprobot.bot.github.payloads import Comment, Issue, IssueEvent, Label, User
from reprobot.bot.log import say, show
from reprobot.errors import GitHubError

ACTIONS_ACCOUNT = "github-actions[bot]"
_TRUSTED_ROLES = {"triage", "write", "maintain", "admin"}
_LAST_EDIT = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""
_LastEdit = dict[str, dict[str, dict[str, datetime | None]]]
_LAST_EDITOR = "query($id: ID!) { node(id: $id) { ... on IssueComment { editor { login } } } }"


class OutOfReach(GitHubError):
    """The issue is locked, moved or deleted, so nothing can be written there. Callers skip it and do not fail."""


class CommentGone(GitHubError):
    """The comment to edit was deleted after it was read."""


class _Collaborator(Struct):
    permissions: dict[str, bool] = {}


class _Access(Struct):
    permission: str | None = None
    role_name: str | None = None
    user: _Collaborator | None = None


class _Repository(Struct):
    full_name: str = ""
    id: int | None = None


class Tracker:
    """Reads and writes one repository's issues. In a dry run, each write is only logged."""

    def __init__(self, api: Api, repository: str, account: str | None = None, dry_run: bool = False) -> None:
        self.api = api
        self.repository = repository
        self.account = account
        self.dry_run = dry_run
        self._root = f"/repos/{repository}"
        self._triagers: dict[str, bool] = {}
        self._repositories: dict[str, _Repository] = {}
        self._has_labels = False

    def issue(self, number: int) -> Issue:
        with _detect_out_of_reach(number):
            issue = self.api.get(f"{self._root}/issues/{number}", Issue)
        if issue.number != number or any(map(self._is_in_other_repository, (issue.url, issue.repository_url))):
            raise _moved(number)
        return issue

    def open_issues(self, label: str | None) -> Iterator[Issue]:
        """The open issues, newest first, without locked ones and pull requests."""
        filters = {"labels": label} if label else {}
        for issue in self.api.pages(f"{self._root}/issues", Issue, state="open", **filters):
            if not (issue.is_pull_request or issue.locked):
                yield issue

    def recent_issues(self, label: str, state: str, since: datetime | None = None) -> Iterator[Issue]:
        """The issues with this label and state, the most recently updated first."""
        filters = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}"} if since else {}
        listed = self.api.pages(f"{self._root}/issues", Issue, state=state, labels=label, sort="updated", **filters)
        return (issue for issue in listed if not issue.is_pull_request)

    def comments(self, number: int) -> Iterator[Comment]:
        with _detect_out_of_reach(number):
            for comment in self.api.pages(f"{self._root}/issues/{number}/comments", Comment):
                if self._is_in_other_repository(comment.issue_url):
                    raise _moved(number)
                yield comment

    def recent_comments(self, since: datetime) -> Iterator[Comment]:
        """The comments on all issues and pull requests that were posted or edited since then, newest first."""
        filters = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "sort": "updated", "direction": "desc"}
        return self.api.pages(f"{self._root}/issues/comments", Comment, **filters)

    def history(self, number: int) -> list[IssueEvent]:
        with _detect_out_of_reach(number):
            return list(self.api.pages(f"{self._root}/issues/{number}/events", IssueEvent))

    def may_be_edited_since(self, number: int, moment: datetime) -> bool:
        """Whether the issue's body was edited since then. Only GraphQL tells, so without it the answer is True."""
        if self.api.graphql_url is None:
            return True
        owner, name = self.repository.split("/")
        reply = self.api.query(_LAST_EDIT, {"owner": owner, "name": name, "number": number}, _LastEdit)
        edited = reply["repository"]["issue"]["lastEditedAt"]
        return edited is not None and edited >= moment

    def was_edited_by_triager(self, comment: Comment) -> bool:
        """Whether a triager made the comment's last edit. Only GraphQL tells, so without it the answer is False."""
        if self.api.graphql_url is None or not comment.node_id:
            return False
        reply = self.api.query(_LAST_EDITOR, {"id": comment.node_id}, dict[str, dict[str, User | None]])
        return self.may_triage(reply["node"].get("editor"))

    def may_triage(self, user: User | None) -> bool:
        """Whether the user is a person with the triage role or above."""
        if user is None or not user.login or user.is_bot:
            return False
        if user.login not in self._triagers:
            self._triagers[user.login] = self._has_trusted_role(user.login)
        return self._triagers[user.login]

    def is_bot(self, user: User | None) -> bool:
        """Whether the user is an account that reprobot writes as. `User.is_bot` is true for any bot."""
        return user is not None and (user.login in (ACTIONS_ACCOUNT, self.account) or user.login == self.token_owner)

    @cached_property
    def repository_id(self) -> int | None:
        given = os.environ.get("GITHUB_REPOSITORY_ID", "")
        return int(given) if given.isdecimal() else self._look_up_repository(self.repository).id

    def is_repository(self, name: str, repository_id: int | None) -> bool:
        """Whether a stored name and id mean this repository, which may have been renamed since."""
        if name.casefold() == self.repository.casefold():
            return True
        if repository_id is not None:
            return repository_id == self.repository_id
        return self._look_up_repository(name).full_name.casefold() == self.repository.casefold()

    def add_comment(self, number: int, body: str) -> Comment | None:
        """Post a comment and return it. Returns None in a dry run."""
        if self._logged_as_dry_run(f"comment on #{number}", body):
            return None
        with _detect_out_of_reach(number):
            comment = self.api.create(f"{self._root}/issues/{number}/comments", {"body": body}, Comment)
        if comment.user and not self.is_bot(comment.user):
            self.account = comment.user.login
            say(f"Set `account: {self.account}` in the settings, or later runs will not know this comment as theirs.")
        return comment

    def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        if self._logged_as_dry_run(f"edit the comment on #{number}", body):
            return
        with _detect_out_of_reach(number):
            try:
                self.api.write("PATCH", f"{self._root}/issues/comments/{comment_id}", {"body": body})
            except Refused as error:
                raise CommentGone(str(error)) if error.status == 404 else error from None

    def delete_comment(self, comment_id: int) -> None:
        self._try_write("delete an earlier table", "DELETE", f"/issues/comments/{comment_id}")

    def react(self, target: Issue | Comment, content: str) -> None:
        path = f"comments/{target.id}" if isinstance(target, Comment) else target.number
        self._try_write("react", "POST", f"/issues/{path}/reactions", {"content": content})

    def create_labels(self, labels: Iterable[Label]) -> None:
        """Create those of the labels that the repository lacks. Only the first call does anything."""
        if self._has_labels:
            return
        self._has_labels = True
        try:
            known = list(self.api.pages(f"{self._root}/labels", Label))
        except GitHubError as error:
            say(f"Could not list the labels. {error}")
            return
        for label in labels:
            if not any(each.is_named(label.name) for each in known):
                self._try_write(f"create the label {label.name}", "POST", "/labels", msgspec.to_builtins(label))

    def add_labels(self, number: int, names: list[str]) -> bool:
        return self._try_write(f"label #{number} {', '.join(names)}", "POST", f"/issues/{number}/labels", names)

    def remove_label(self, number: int, name: str) -> bool:
        return self._try_write(
            f"take {name} off #{number}", "DELETE", f"/issues/{number}/labels/{quote(name, safe='')}"
        )

    def _look_up_repository(self, name: str) -> _Repository:
        if name not in self._repositories:
            try:
                self._repositories[name] = self.api.get(f"/repos/{name}", _Repository)
            except Refused:
                self._repositories[name] = _Repository()
        return self._repositories[name]

    def _try_write(self, what: str, verb: str, path: str, body: object = None) -> bool:
        """Make a write that may fail, such as a reaction, and return whether it worked. A failure is only logged."""
        try:
            if not self._logged_as_dry_run(what):
                self.api.write(verb, self._root + path, body)
        except GitHubError as error:
            if not (verb == "DELETE" and isinstance(error, Refused) and error.status == 404):
                say(f"Could not {what}. {error}")
                return False
        return True

    def _logged_as_dry_run(self, what: str, body: str = "") -> bool:
        """In a dry run, log the write and return True, which tells the caller to skip it."""
        if self.dry_run:
            say(f"Dry run: would {what}.")
            show(body)
        return self.dry_run

    def _has_trusted_role(self, login: str) -> bool:
        try:
            access = self.api.get(f"{self._root}/collaborators/{quote(login, safe='')}/permission", _Access)
        except Refused as error:
            if error.status == 404:
                return False
            raise
        # `permission` calls a triager a reader, and `role_name` can be a custom role's name.
        flags = access.user.permissions if access.user else {}
        return bool({access.permission, access.role_name} & _TRUSTED_ROLES) or flags.get("triage", False)

    @cached_property
    def token_owner(self) -> str | None:
        try:
            return self.api.get("/user", User).login
        except Refused:
            # Only a person's token has an owner.
            return None

    def _is_in_other_repository(self, url: str | None) -> bool:
        """Whether an API URL is in another repository. PyGithub silently follows a transferred issue's redirect."""
        place = f"{url}/".casefold()
        here = f"{self.api.url}{self._root}/".casefold()
        return place.startswith(f"{self.api.url}/repos/".casefold()) and not place.startswith(here)


def _moved(number: int) -> OutOfReach:
    return OutOfReach(f"#{number} has moved to another repository.")


@contextmanager
def _detect_out_of_reach(number: int) -> Iterator[None]:
    """Turn GitHub's refusal of a deleted or locked issue into OutOfReach."""
    try:
        yield
    except Refused as error:
        if error.status in (404, 410):
            raise OutOfReach(f"#{number} is gone. {error}") from None
        if error.status == 403 and "locked" in str(error).casefold():
            raise OutOfReach(f"#{number} is locked.") from None
        raise
