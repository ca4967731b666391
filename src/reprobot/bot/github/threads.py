"""An issue and its comments as the posts of a thread."""

from collections.abc import Callable, Iterable

from reprobot.bot.commands import has_command
from reprobot.bot.github.payloads import Comment, Issue, User
from reprobot.report.posts import Post

_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_MOST_PEOPLE_LOOKED_UP = 20


def posts_of(issue: Issue, comments: Iterable[Comment], may_triage: Callable[[User], bool]) -> list[Post]:
    """Bots' comments are left out. A command's script is for that command alone, so it counts as a bystander's."""
    reporter = issue.user.login if issue.user else ""
    posts = [Post(issue.text, reporter)]
    looked_up: set[str] = set()
    for number, comment in enumerate(comments, 2):
        user, text = comment.user, comment.body or ""
        if user is None or user.is_bot or text.startswith("<!-- reprobot:"):
            continue
        if has_command(text):
            posts.append(Post(text, user.login, "bystander", number, comment.id))
        elif user.login == reporter:
            posts.append(Post(text, user.login, "reporter", number, comment.id))
        else:
            # A member whose membership is private shows as a contributor, and only a request tells.
            looked_up |= {user.login} if len(looked_up) < _MOST_PEOPLE_LOOKED_UP else set()
            is_maintainer = comment.author_association in _MAINTAINERS or (user.login in looked_up and may_triage(user))
            posts.append(Post(text, user.login, "maintainer" if is_maintainer else "bystander", number, comment.id))
    return posts
