"""The App, its installations and tokens, and its webhook deliveries."""

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import Answer, Caller, refusal, route

APP = ("app",)
REDELIVERABLE_FOR = 3 * 86400


@route("GET", "/app", APP)
def get_app(call):
    return shapes.app(call.github)


@route("GET", "/app/installations", APP)
def list_installations(call):
    return call.page(list(_installed(call.github).values()), lambda owner: shapes.installation(call.github, owner))


@route("GET", "/repos/{owner}/{repo}/installation", APP)
def get_installation(call):
    repository = call.repository()
    return shapes.installation(call.github, repository.owner) if repository.installed else refusal(404, "Not Found")


@route("POST", "/app/installations/{installation_id}/access_tokens", APP)
def create_token(call):
    github, installation_id = call.github, int(call.parameters["installation_id"])
    if installation_id not in _installed(github):
        return refusal(404, "Not Found")
    if installation_id in github.suspended:
        return refusal(403, "This installation has been suspended")
    token, expires_at = f"ghs_{github.app_id}_eyJhbGciOi.fake{next(github.ids)}.c2ln", github.now() + 3600
    github.tokens[token] = Caller("installation", github.bot_login, installation_id, expires_at)
    return Answer(201, {"token": token, "expires_at": shapes.moment(expires_at), "permissions": github.permissions})


@route("GET", "/installation/repositories", ("installation",))
def list_repositories(call):
    own = [each for each in call.github.repositories if call.caller.can_write(each)]
    return call.page(own, shapes.repository, lambda page: {"total_count": len(own), "repositories": page})


@route("GET", "/app/hook/deliveries", APP)
def list_deliveries(call):
    size, cursor = min(int(call.url.query.get("per_page", 30)), 100), int(call.url.query.get("cursor", 2**63))
    older = [attempt for attempt in reversed(call.github.hooks.attempts) if attempt.id < cursor]
    link = {"link": f'<{call.url.update_query(cursor=older[size - 1].id)}>; rel="next"'} if len(older) > size else {}
    return Answer(200, [_attempt(each) for each in older[:size]], link)


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts", APP)
def redeliver(call):
    github, hooks = call.github, call.github.hooks
    attempt = next((each for each in hooks.attempts if str(each.id) == call.parameters["delivery_id"]), None)
    if not attempt or attempt.at < github.now() - REDELIVERABLE_FOR:
        return refusal(422, "Validation Failed")
    if hooks.url:
        github.server.run(hooks.deliver(deliveries=[attempt.delivery], redelivery=True))
    else:
        hooks.outbox.append(attempt.delivery)
    return Answer(202, {})


def _installed(github):
    return {each.installation_id: each.owner for each in github.repositories if each.installed}


def _attempt(attempt):
    payload, code = attempt.delivery.payload, attempt.status_code
    return {
        "id": attempt.id,
        "guid": attempt.delivery.guid,
        "delivered_at": shapes.moment(attempt.at),
        "redelivery": attempt.redelivery,
        "duration": 0.1,
        "status": "OK" if 200 <= code < 300 else f"Invalid HTTP Response: {code}" if code else "failed to connect",
        "status_code": code,
        "event": attempt.delivery.event,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }
