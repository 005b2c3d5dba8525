"""An issue, its labels and its comments."""

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import ANYONE, Answer, refusal, route

ISSUE = "/repos/{owner}/{repo}/issues/{issue_number}"
COMMENT = "/repos/{owner}/{repo}/issues/comments/{comment_id}"
LONGEST_COMMENT = 262_144  # bytes
MOST_LABELS = 100


@route("GET", ISSUE, ANYONE)
def get_issue(call):
    return shapes.issue(call.issue())


@route("PATCH", ISSUE)
def update_issue(call):
    issue, state, reason = call.issue(), call.json.get("state"), call.json.get("state_reason")
    if (state, issue.state) == ("closed", "open"):
        canonical = None
        if reason == "duplicate" and (wanted := call.json.get("duplicate_issue_id")):
            canonical = next((each for each in issue.repository.issues.values() if each.id == wanted), None)
            if not canonical:
                return refusal(422, "Validation Failed")
        issue.close(reason or "completed", canonical, call.caller.login)
    elif (state, issue.state) == ("open", "closed"):
        issue.reopen(call.caller.login)
    if "type" in call.json and issue.repository.roles.get(call.caller.login) != "triage":  # else silently dropped
        known = {name.casefold(): name for name in issue.repository.issue_types}
        if call.json["type"] and call.json["type"].casefold() not in known:
            return refusal(422, "Validation Failed")
        issue.set_type(call.json["type"] and known[call.json["type"].casefold()], call.caller.login)
    return shapes.issue(issue)


@route("POST", f"{ISSUE}/labels")
def add_labels(call):
    issue, names = call.issue(), call.json["labels"]
    if not names or len(issue.labels | set(names)) > MOST_LABELS or max(map(len, names)) > 50:
        return refusal(422, "Validation Failed")
    if any(label.archived_at for name in names if (label := issue.repository.labels.get(name.casefold()))):
        return refusal(422, "Validation Failed")
    issue.label(*names, by=call.caller.login)
    return [shapes.label(issue.repository, label) for label in issue.applied]


@route("DELETE", f"{ISSUE}/labels/{{name}}")
def remove_label(call):
    issue, name = call.issue(), call.parameters["name"]
    if issue.repository.labels.get(name.casefold()) not in issue.applied:
        return refusal(404, "Label does not exist")
    issue.unlabel(name, call.caller.login)
    return [shapes.label(issue.repository, label) for label in issue.applied]


@route("GET", f"{ISSUE}/comments", ANYONE)
def list_comments(call):
    return call.page(call.issue().comments, shapes.comment)


@route("POST", f"{ISSUE}/comments")
def create_comment(call):
    return Answer(201, shapes.comment(_unlocked(call.issue()).comment(_body(call), call.caller.login)))


@route("GET", COMMENT, ANYONE)
def get_comment(call):
    return shapes.comment(_comment(call))


@route("PATCH", COMMENT)
def update_comment(call):
    comment = _comment(call)
    _unlocked(comment.issue)
    comment.edit(_body(call), call.caller.login)
    return shapes.comment(comment)


@route("DELETE", COMMENT)
def delete_comment(call):
    _comment(call).delete(call.caller.login)
    return Answer(204)


@route("POST", f"{COMMENT}/reactions")
def react(call):
    comment, reaction = _comment(call), (call.caller.login, call.json["content"])
    _unlocked(comment.issue)
    if is_new := reaction not in comment.reactions:
        comment.reactions.append(reaction)
    shape = {"id": 1, "node_id": "REA_1", "content": reaction[1], "created_at": shapes.moment(call.at)}
    return Answer(201 if is_new else 200, shape | {"user": shapes.user(call.github, reaction[0])})


def _comment(call):
    wanted = int(call.parameters["comment_id"])
    for issue in reversed(call.repository().issues.values()):
        for comment in issue.comments:
            if comment.id == wanted:
                return comment
    raise refusal(404, "Not Found")


def _unlocked(issue):
    if issue.locked:
        raise refusal(403, "Unable to create comment because issue is locked.")
    return issue


def _body(call):
    if not 0 < len(call.json["body"].encode()) <= LONGEST_COMMENT:
        raise refusal(422, "Validation Failed")
    return call.json["body"]
