"""What an endpoint is given, and what it gives back."""

import math
from dataclasses import dataclass, field
from typing import Any

ROUTES = []
TOKENS = ("installation", "user", "workflow")
ANYONE = (*TOKENS, "anonymous")


def route(method, path, callers=TOKENS, web=False):
    """The path is spelt as in GitHub's OpenAPI description. `web` puts it outside the API, with no authentication."""

    def register(handler):
        ROUTES.append(Route(method, path, callers, web, handler))
        return handler

    return register


@dataclass
class Route:
    method: str
    path: str
    callers: tuple
    web: bool
    handler: Any  # takes a Call; returns JSON for a 200, or an Answer, or raises one


@dataclass(frozen=True)
class Caller:
    kind: str  # app, installation, user, workflow or anonymous
    login: str | None = None
    installation_id: int | None = None
    expires_at: float = math.inf

    @property
    def account(self):
        return self.kind, self.installation_id or self.login

    def can_see(self, repository):
        return self.can_write(repository) or not repository.private

    def can_write(self, repository):
        is_installed = repository.installed and repository.installation_id == self.installation_id
        return is_installed or self.kind in ("user", "workflow")


@dataclass
class Answer(Exception):
    status: int
    json: Any = None
    headers: dict = field(default_factory=dict)


def refusal(status, message, **more):
    return Answer(status, {"message": message, "documentation_url": "https://docs.github.com/rest", **more})


@dataclass
class Call:
    """One request. The request log is a list of these."""

    github: Any = field(repr=False)
    route: Route = field(repr=False)
    method: str
    url: Any
    parameters: dict = field(repr=False)
    headers: Any = field(repr=False)
    json: Any = field(repr=False)  # or the form's fields
    at: float
    caller: Caller | None = None
    answer: Answer | None = field(default=None, repr=False)
    cost: int = 1

    @property
    def path(self):
        return self.url.path

    @property
    def is_write(self):
        return self.method != "GET" and self.route.path.startswith("/repos/")

    def repository(self):
        if "repository_id" in self.parameters:
            found = next(
                (it for it in self.github.repositories if str(it.id) == self.parameters["repository_id"]), None
            )
        else:
            name = f"{self.parameters['owner']}/{self.parameters['repo']}"
            found = self.github.repository(name)
            if found and found.name.lower() != name.lower():
                raise self._moved(found, self.url.raw_path.partition(name)[2])
        if not found or not (self.caller.kind == "app" or self.caller.can_see(found)):
            raise refusal(404, "Not Found")
        if self.is_write and found.archived:
            raise refusal(403, "Repository was archived so is read-only.")
        if self.is_write and not (self.caller.can_write(found) and self.github.permissions.get("issues") == "write"):
            raise refusal(403, "Resource not accessible by integration")
        return found

    def issue(self):
        repository, number = self.repository(), int(self.parameters["issue_number"])
        if moved := repository.gone.get(number):
            rest = self.url.raw_path.partition(f"/issues/{number}")[2]
            raise self._moved(moved.repository, f"/issues/{moved.number}{rest}")
        if number not in repository.issues:
            raise refusal(410, "This issue was deleted") if number in repository.gone else refusal(404, "Not Found")
        return repository.issues[number]

    def page(self, items, shape, wrap=lambda items: items):
        size, page = min(int(self.url.query.get("per_page", 30)), 100), int(self.url.query.get("page", 1))
        link = {"link": f'<{self.url.update_query(page=page + 1)}>; rel="next"'} if len(items) > page * size else {}
        return Answer(200, wrap([shape(item) for item in items[(page - 1) * size : page * size]]), link)

    def _moved(self, repository, rest):
        url = f"{self.github.api_url}/repositories/{repository.id}{rest}"
        url += f"?{self.url.raw_query_string}" if self.url.query else ""
        return Answer(301, {"message": "Moved Permanently", "url": url}, {"location": url})
