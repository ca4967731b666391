"""An issue and its comments as the posts of a thread."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from reprobot.bot.commands import has_command
from reprobot.bot.github.payloads import Comment, Issue, User
from reprobot.report.posts import Post

_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_MOST_PEOPLE_LOOKED_UP = 20


def posts_of(issue: Issue, comments: Iterable[Comment], may_triage: Callable[[User], bool]) -> list[Post]:
    """The issue's body and comments, each with its author's role. Bots' comments are left out."""
    reporter = issue.user.login if issue.user else ""
    posts = [Post(issue.text, reporter)]
    looked_up: set[str] = set()

    def is_maintainer(comment: Comment, user: User) -> bool:
        # A member whose membership is private shows as a contributor, and only a request tells.
        if len(looked_up) < _MOST_PEOPLE_LOOKED_UP:
            looked_up.add(user.login)
        return comment.author_association in _MAINTAINERS or (user.login in looked_up and may_triage(user))

    for number, comment in enumerate(comments, 2):
        user, text = comment.user, comment.body or ""
        if user is None or user.is_bot or text.startswith("<!-- reprobot:"):
            continue
        post = Post(text, user.login, "bystander", number, comment.id)
        if has_command(text) and is_maintainer(comment, user):
            # Left as a bystander's post, so that a command's script is not taken as the report's in later runs.
            posts.append(post)
        elif user.login == reporter:
            posts.append(replace(post, role="reporter"))
        else:
            posts.append(replace(post, role="maintainer") if is_maintainer(comment, user) else post)
    return posts
