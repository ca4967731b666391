"""A stand-in for GitHub's REST API on loopback, with one repository and faults on request."""

import base64
import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

BOT = "github-actions[bot]"
TOKEN = "stand-in-token"
ELSEWHERE = "acme/elsewhere"
_PERMISSIONS = {"triage": "read", "maintain": "write"}


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Comment:
    id: int
    author: str
    body: str
    created: datetime
    updated: datetime
    editor: str | None = None
    reactions: list = field(default_factory=list)


@dataclass
class Issue:
    number: int
    title: str
    body: str | None
    created: datetime
    updated: datetime
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    reactions: list = field(default_factory=list)
    notified: list = field(default_factory=list)
    """For each comment of the bot's that notified: who, and the text as it then was."""
    state: str = "open"
    locked: bool = False
    pull_request: bool = False
    deleted: bool = False
    moved: bool = False
    edited: datetime | None = None

    @property
    def bot_comments(self):
        return [comment for comment in self.comments if comment.author.endswith("[bot]")]


@dataclass
class Fault:
    """With `lost`, the request takes effect before it fails. With no status, the connection just closes."""

    request: str
    status: int | None = None
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    times: int = 1
    lost: bool = False
    before: object = None
    """Called first, with the request still to be served as usual."""
    after: int = 0
    """How many matching requests pass first."""
    then: object = None
    """Called when the request has failed."""


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.reply = status, {"message": message}, headers or {}


class GitHub:
    def __init__(self, repository="acme/widget"):
        self.repository = repository
        self.former_names = set()
        self.account = BOT
        self.roles = {"triager": "triage", "owner": "admin"}
        self.files = {}
        self.labels = {}
        self.issues = {}
        self.faults = []
        self.log = []
        self._comments = {}
        self._ids = iter(range(1000, 10**9))
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self):
        return [request for request in self.log if not request.startswith(("GET ", "POST /graphql"))]

    def open_issue(self, body, title="It fails", created=None, **fields):
        created = created or datetime.now(UTC) - timedelta(hours=1)
        issue = Issue(len(self.issues) + 1, title, body, created, created, **fields)
        self.issues[issue.number] = issue
        return issue

    def add_comment(self, issue, author, body):
        now = datetime.now(UTC)
        comment = Comment(next(self._ids), author, body, now, now)
        if author == self.account:
            # Whoever opened the issue or commented on it is subscribed. An edit notifies nobody.
            issue.notified.append(({"reporter", *(each.author for each in issue.comments)} - {author}, body))
        issue.comments.append(comment)
        issue.updated = comment.updated
        self._comments[comment.id] = issue, comment
        return comment

    def edit_comment(self, comment, body, editor, at=None):
        comment.body, comment.editor, comment.updated = body, editor, at or datetime.now(UTC)

    def add_label(self, issue, name, actor, at=None):
        self.labels.setdefault(name, {"name": name, "color": "ededed"})
        if name not in issue.labels:
            issue.labels.append(name)
            self._note_label(issue, "labeled", name, actor, at)

    def remove_label(self, issue, name, actor):
        issue.labels.remove(name)
        self._note_label(issue, "unlabeled", name, actor)

    def _note_label(self, issue, event, name, actor, at=None):
        issue.updated = at or datetime.now(UTC)
        about = {"event": event, "actor": user(actor), "label": {"name": name}}
        issue.events.append({**about, "created_at": stamp(issue.updated)})

    def edit(self, issue, body):
        issue.body = body
        issue.updated = issue.edited = datetime.now(UTC)

    def retitle(self, issue, title):
        issue.title, issue.updated = title, datetime.now(UTC)
        issue.events.append({"event": "renamed", "actor": user("reporter"), "created_at": stamp(issue.updated)})

    def fail(self, request, status=None, **details):
        """`request` is a pattern for "VERB /path"."""
        self.faults.append(Fault(request, status, **details))

    def labelled(self, issue, sender="triager", label="needs-repro"):
        """Put the label on, and give the event's name and payload."""
        self.add_label(issue, label, sender)
        return "issues", {**self._payload("labeled", issue, sender), "label": {"name": label}}

    def commented(self, issue, body, sender="triager"):
        comment = self._comment_json(issue, self.add_comment(issue, sender, body))
        return "issue_comment", {**self._payload("created", issue, sender), "comment": comment}

    def edited(self, issue, body, sender="reporter"):
        self.edit(issue, body)
        return "issues", self._payload("edited", issue, sender)

    def comment_edited(self, issue, comment, body, sender="reporter"):
        self.edit_comment(comment, body, sender)
        return "issue_comment", {
            **self._payload("edited", issue, sender),
            "comment": self._comment_json(issue, comment),
        }

    def pull_requested(self, body):
        pull = {"number": len(self.issues) + 1, "body": body, "base": {"ref": "main"}, "head": {"ref": "change"}}
        return "pull_request", {"action": "opened", "pull_request": pull, "sender": user("stranger")}

    def scheduled(self):
        return "schedule", {"schedule": "17 3 * * *"}

    def dispatched(self, **inputs):
        return "workflow_dispatch", {"inputs": inputs or None, "ref": "refs/heads/main", "sender": user("owner")}

    def variables(self):
        urls = {"GITHUB_API_URL": self.url, "GITHUB_GRAPHQL_URL": f"{self.url}/graphql"}
        return {**urls, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": self.repository}

    def serve(self, verb, target, authorization, body):
        """The status, JSON and headers of the reply, or None for no reply."""
        address = urlsplit(target)
        request = f"{verb} {address.path}"
        with self._lock:
            self.log.append(request)
            fault = next((each for each in self.faults if each.times and re.search(each.request, request)), None)
            if fault and fault.after:
                fault.after -= 1
                fault = None
            if fault:
                fault.times -= 1
                if fault.before:
                    fault.before()
                    fault = None
            if fault is None or fault.lost:
                try:
                    reply = self._route(verb, address.path, dict(parse_qsl(address.query)), authorization, body)
                except Refusal as refusal:
                    reply = refusal.reply
            if fault:
                if fault.then:
                    fault.then()
                return fault.status and (fault.status, {"message": fault.message}, fault.headers)
            return reply

    def _route(self, verb, path, query, authorization, body):
        if (authorization or verb != "GET") and (authorization or "").partition(" ")[2] != TOKEN:
            raise Refusal(401, "Bad credentials")
        if path == "/user":
            if self.account.endswith("[bot]"):
                raise Refusal(403, "Resource not accessible by integration")
            return 200, user(self.account), {}
        if path == "/graphql" and "id" in body["variables"]:
            editor = self._comments[int(body["variables"]["id"].removeprefix("IC_"))][1].editor
            return 200, {"data": {"node": {"editor": editor and {"login": editor.removesuffix("[bot]")}}}}, {}
        if path == "/graphql":
            edited = self.issues[body["variables"]["number"]].edited
            return 200, {"data": {"repository": {"issue": {"lastEditedAt": edited and stamp(edited)}}}}, {}
        found = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
        repository, rest = found.groups() if found else ("", "")
        if repository in self.former_names:
            raise Refusal(301, "Moved Permanently", {"Location": f"{self.url}/repos/{self.repository}{rest}"})
        if repository not in (self.repository, ELSEWHERE):
            raise Refusal(404, "Not Found")
        if found := re.fullmatch(r"/issues/(\d+)(.*)", rest):
            reply = self._on_issue(verb, self._issue(repository, int(found[1]), found[2]), found[2], body)
        elif found := re.fullmatch(r"/issues/comments/(\d+)(.*)", rest):
            reply = self._on_comment(verb, int(found[1]), found[2], body)
        elif (verb, rest) == ("POST", "/labels"):
            if self.labels.setdefault(body["name"], body) is not body:
                raise Refusal(422, "Validation Failed")
            reply = 201, body
        else:
            reply = 200, self._on_repository(repository, rest, query)
        content = reply[1]
        return self._page(content, path, query) if verb == "GET" and isinstance(content, list) else (*reply, {})

    def _issue(self, repository, number, rest):
        issue = self.issues.get(number)
        if issue is None:
            raise Refusal(404, "Not Found")
        if issue.deleted:
            raise Refusal(410, "This issue was deleted")
        if issue.moved and repository != ELSEWHERE:
            raise Refusal(301, "Moved Permanently", {"Location": f"{self.url}/repos/{ELSEWHERE}/issues/{number}{rest}"})
        return issue

    def _on_repository(self, repository, rest, query):
        here = [issue for issue in self.issues.values() if not (issue.deleted or issue.moved)]
        match rest.split("/")[1:]:
            case []:
                return {"full_name": repository, "id": 2 if repository == ELSEWHERE else 1}
            case ["labels"]:
                return list(self.labels.values())
            case ["issues"]:
                wanted = {name.casefold() for name in query.get("labels", "").split(",") if name}
                listed = [issue for issue in reversed(here) if issue.state == query.get("state", "open")]
                listed = [issue for issue in listed if stamp(issue.updated) >= query.get("since", "")]
                return [self._issue_json(each) for each in listed if wanted <= {*map(str.casefold, each.labels)}]
            case ["issues", "comments"]:
                comments = [self._comment_json(issue, comment) for issue in here for comment in issue.comments]
                recent = [comment for comment in comments if comment["updated_at"] >= query.get("since", "")]
                return sorted(recent, key=lambda each: each["updated_at"], reverse=query.get("direction") == "desc")
            case ["collaborators", login, "permission"]:
                # On a public repository a stranger is a reader.
                role = self.roles.get(unquote(login), "read")
                return {"permission": _PERMISSIONS.get(role, role), "role_name": role, "user": user(login)}
            case ["contents", *parts] if "/".join(parts) in self.files:
                content = base64.encodebytes(self.files["/".join(parts)].encode()).decode()
                return {"encoding": "base64", "content": content}
        raise Refusal(404, "Not Found")

    def _on_issue(self, verb, issue, rest, body):
        match verb, rest.split("/")[1:]:
            case "GET", []:
                return 200, self._issue_json(issue)
            case "GET", ["events"]:
                return 200, issue.events
            case "GET", ["comments"]:
                return 200, [self._comment_json(issue, comment) for comment in issue.comments]
            case "POST", ["comments"]:
                if issue.locked:
                    raise Refusal(403, "Unable to create comment because issue is locked.")
                return 201, self._comment_json(issue, self.add_comment(issue, self.account, _comment_body(body)))
            case "POST", ["labels"]:
                for name in body:
                    self.add_label(issue, name, self.account)
                return 200, [{"name": name} for name in issue.labels]
            case "DELETE", ["labels", name] if unquote(name) in issue.labels:
                self.remove_label(issue, unquote(name), self.account)
                return 200, [{"name": name} for name in issue.labels]
            case "POST", ["reactions"]:
                return _react(issue, body)
        raise Refusal(404, "Not Found")

    def _on_comment(self, verb, comment_id, rest, body):
        issue, comment = self._comments.get(comment_id, (None, None))
        if issue is None or issue.deleted or issue.moved or comment not in issue.comments:
            raise Refusal(404, "Not Found")
        match verb, rest:
            case "PATCH", "":
                self.edit_comment(comment, _comment_body(body), self.account)
                return 200, self._comment_json(issue, comment)
            case "DELETE", "":
                issue.comments.remove(comment)
                return 204, None
            case "POST", "/reactions":
                return _react(comment, body)
        raise Refusal(404, "Not Found")

    def _page(self, items, path, query):
        size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
        link = f'<{self.url}{path}?{urlencode({**query, "page": page + 1})}>; rel="next"'
        return 200, items[(page - 1) * size : page * size], {"Link": link} if page * size < len(items) else {}

    def _payload(self, action, issue, sender):
        repository = {"full_name": self.repository, "default_branch": "main"}
        return {"action": action, "issue": self._issue_json(issue), "sender": user(sender), "repository": repository}

    def _home(self, issue):
        return f"{self.url}/repos/{ELSEWHERE if issue.moved else self.repository}"

    def _issue_json(self, issue):
        return {
            "url": f"{self._home(issue)}/issues/{issue.number}",
            "repository_url": self._home(issue),
            "number": issue.number,
            "title": issue.title,
            "body": issue.body,
            "user": user("reporter"),
            "labels": [{"name": name} for name in issue.labels],
            "state": issue.state,
            "locked": issue.locked,
            "comments": len(issue.comments),
            "created_at": stamp(issue.created),
            "updated_at": stamp(issue.updated),
            **({"pull_request": {"url": f"{self._home(issue)}/pulls/{issue.number}"}} if issue.pull_request else {}),
        }

    def _comment_json(self, issue, comment):
        return {
            "id": comment.id,
            "issue_url": f"{self._home(issue)}/issues/{issue.number}",
            "user": user(comment.author),
            "body": comment.body,
            "node_id": f"IC_{comment.id}",
            "author_association": "OWNER" if comment.author == "owner" else "NONE",
            "created_at": stamp(comment.created),
            "updated_at": stamp(comment.updated),
        }


def _react(target, body):
    is_new = body["content"] not in target.reactions
    target.reactions += [body["content"]] if is_new else []
    return 201 if is_new else 200, {"content": body["content"]}


def _comment_body(body):
    if not 0 < len(body["body"]) <= 65_536:
        raise Refusal(422, "Validation Failed")
    return body["body"]


def rate_limit(seconds):
    """The details of a primary rate limit that ends in so many seconds."""
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}
    return {"message": "API rate limit exceeded for installation ID 1.", "headers": headers}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        reply = self.server.github.serve(self.command, self.path, self.headers.get("Authorization"), body)
        if reply is None:
            self.close_connection = True
            return
        status, content, headers = reply
        data = b"" if content is None else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
