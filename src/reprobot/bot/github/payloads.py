"""The parts of GitHub's JSON that the bot reads. Events and REST replies share them."""

from datetime import datetime

from msgspec import Struct


class User(Struct, frozen=True):
    login: str = ""
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Label(Struct, frozen=True):
    name: str
    color: str | None = None
    description: str | None = None

    def is_named(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()


class Issue(Struct, frozen=True):
    number: int
    title: str = ""
    body: str | None = None
    user: User | None = None
    state: str = "open"
    labels: tuple[Label, ...] = ()
    locked: bool = False
    created_at: datetime | None = None
    updated_at: datetime | None = None
    url: str | None = None
    repository_url: str | None = None
    pull_request: object = None
    comments: int | None = None
    """The number of comments."""

    @property
    def text(self) -> str:
        return f"# {self.title}\n\n{self.body or ''}"

    @property
    def is_pull_request(self) -> bool:
        return self.pull_request is not None

    def has_label(self, name: str) -> bool:
        return any(label.is_named(name) for label in self.labels)


class Comment(Struct, frozen=True):
    id: int
    body: str | None = None
    user: User | None = None
    issue_url: str | None = None
    node_id: str = ""
    author_association: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def issue_number(self) -> int | None:
        number = (self.issue_url or "").rpartition("/")[2]
        return int(number) if number.isdecimal() else None

    def is_unchanged_since(self, moment: datetime) -> bool:
        """Whether it was not edited since then. Times are in whole seconds, so an edit in that second counts."""
        if self.updated_at is None:
            return False
        return self.updated_at < moment or self.updated_at == moment == (self.created_at or moment)


class IssueEvent(Struct, frozen=True):
    """One entry in an issue's history."""

    event: str
    created_at: datetime
    actor: User | None = None
    label: Label | None = None


class PullRequest(Struct, frozen=True):
    number: int
    body: str | None = None


class Event(Struct, frozen=True):
    """What started the workflow."""

    action: str | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    pull_request: PullRequest | None = None
    label: Label | None = None
    sender: User | None = None
    inputs: dict[str, str | int | bool | None] | None = None

    @property
    def people(self) -> set[User | None]:
        """The event's sender, and the author of its comment if it has one."""
        return {self.sender, self.comment.user if self.comment else self.sender}
