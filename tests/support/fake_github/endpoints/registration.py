"""Registering the App from a manifest, and its webhook's settings."""

import json

from yarl import URL

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import Answer, refusal, route


@route("POST", "/settings/apps/new", web=True)
@route("POST", "/organizations/{org}/settings/apps/new", web=True)
def confirm_manifest(call):
    """The person presses "Create GitHub App"."""
    github, manifest = call.github, json.loads(call.json["manifest"])
    github.permissions, github.events = manifest["default_permissions"], manifest["default_events"]
    github.hooks.url = manifest["hook_attributes"]["url"]
    back = URL(manifest["redirect_url"]).with_query(code=f"code{next(github.ids)}", state=call.url.query["state"])
    return Answer(302, None, {"location": str(back)})


@route("POST", "/app-manifests/{code}/conversions", ("anonymous",))
def convert(call):
    github = call.github
    redirects = (each.answer.headers["location"] for each in github.requests if each.route.handler is confirm_manifest)
    if not any(URL(each).query["code"] == call.parameters["code"] for each in redirects):
        return refusal(404, "Not Found")
    secrets = {"client_id": "Iv23client", "client_secret": "client0secret", "webhook_secret": github.hooks.secret}
    return Answer(201, shapes.app(github) | secrets | {"pem": github.private_key})


@route("PATCH", "/app/hook/config", ("app",))
def set_hook_config(call):
    call.github.hooks.secret = call.json["secret"]
    return get_hook_config(call)


@route("GET", "/app/hook/config", ("app",))
def get_hook_config(call):
    url = call.github.hooks.url or "https://tftriage.example/webhook"
    return {"url": url, "content_type": "json", "insecure_ssl": "0", "secret": "********"}
