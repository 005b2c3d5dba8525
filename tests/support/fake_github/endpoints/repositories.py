"""A repository, its labels and its people's roles."""

import re

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import ANYONE, Answer, refusal, route

PERMISSIONS = {"admin": "admin", "maintain": "write", "write": "write"}  # triage and custom roles show as read


@route("GET", "/repos/{owner}/{repo}", ANYONE)
def get_repository(call):
    return shapes.repository(call.repository()) | {"has_discussions": False, "network_count": 0, "subscribers_count": 0}


@route("GET", "/repos/{owner}/{repo}/labels", ANYONE)
def list_labels(call):
    repository = call.repository()
    return call.page(list(repository.labels.values()), lambda label: shapes.label(repository, label))


@route("POST", "/repos/{owner}/{repo}/labels")
def create_label(call):
    repository, name = call.repository(), call.json["name"]
    color, description = call.json.get("color", "ededed"), call.json.get("description")
    if name.casefold() in repository.labels:
        return _invalid("already_exists")
    if len(name) > 50 or len(description or "") > 100 or not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        return _invalid("invalid")
    return Answer(201, shapes.label(repository, repository.create_label(name, color, description, call.caller.login)))


@route("DELETE", "/repos/{owner}/{repo}/labels/{name}")
def delete_label(call):
    repository, name = call.repository(), call.parameters["name"]
    if name.casefold() not in repository.labels:
        return refusal(404, "Not Found")
    repository.delete_label(name, call.caller.login)
    return Answer(204)


@route("GET", "/repos/{owner}/{repo}/collaborators/{username}/permission")
def get_permission(call):
    repository, login = call.repository(), call.parameters["username"]
    if login == "ghost":
        return refusal(404, f"{login} is not a user")
    role = repository.roles.get(login, "" if repository.private else "read")
    base = repository.custom_roles.get(role, role)
    may = {"pull": bool(role), "triage": base in (*PERMISSIONS, "triage"), "push": base in PERMISSIONS}
    user = shapes.user(call.github, login) | {"role_name": role, "permissions": may | {"admin": base == "admin"}}
    return {"permission": PERMISSIONS.get(base, "read" if role else "none"), "role_name": role, "user": user}


def _invalid(code):
    return refusal(422, "Validation Failed", errors=[{"resource": "Label", "code": code, "field": "name"}])
