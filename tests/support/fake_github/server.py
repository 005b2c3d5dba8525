"""What happens to every request: authentication, faults, rate limits, ETags and the log."""

import asyncio
import hashlib
import importlib
import pkgutil
import threading
from functools import partial

import jwt
import msgspec
from aiohttp import web

from tests.support.fake_github import endpoints
from tests.support.fake_github.routing import ROUTES, Answer, Call, Caller, refusal

for module in pkgutil.iter_modules(endpoints.__path__):
    importlib.import_module(f"{endpoints.__name__}.{module.name}")

LARGEST_LOGGED_ANSWER = 100_000  # bytes; a log of sync pages would hold the tracker twice over


class Server:
    def __init__(self, github, enterprise):
        self._github = github
        self.prefix = "/api/v3" if enterprise else ""

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self.run(self._listen()).result()

    def stop(self):
        self.run(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _listen(self):
        application = web.Application()
        for route in ROUTES:
            prefix = "" if route.web else self.prefix.removesuffix("/v3") if route.path == "/graphql" else self.prefix
            for path in {route.path, route.path.replace("/repos/{owner}/{repo}", "/repositories/{repository_id}")}:
                application.router.add_route(route.method, prefix + path, partial(self._handle, route))
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _close(self):
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _handle(self, route, request):
        github = self._github
        if request.content_type == "application/x-www-form-urlencoded":
            sent = dict(await request.post())
        else:
            sent = msgspec.json.decode(await request.read() or b"null")
        call = Call(
            github, route, request.method, request.url, dict(request.match_info), request.headers, sent, github.now()
        )
        fault = github.faults.draw(call.method, call.path)
        kind = fault and fault.kind
        if kind == "delay":
            await asyncio.sleep(fault.seconds)
        with github.lock:
            github.requests.append(call)
            answer = Answer(fault.status or 502) if kind == "error" else self._answer(call, fault)
            body = b"" if answer.json is None else msgspec.json.encode(answer.json)
        call.answer = Answer(answer.status, answer.json if len(body) < LARGEST_LOGGED_ANSWER else None, answer.headers)
        if kind == "delay_after":
            await asyncio.sleep(fault.seconds)
        if kind == "drop_after" and request.transport:
            request.transport.abort()
        if kind in ("error", "error_after"):
            return web.Response(status=fault.status or 502, text="<h1>Unicorn!</h1>", content_type="text/html")
        content_type = {"content-type": "application/json; charset=utf-8"} if body else {}
        return web.Response(status=answer.status, body=body, headers=content_type | answer.headers)

    def _answer(self, call, fault):
        if call.route.web:
            return _run(call)
        call.caller = caller = self._caller(call.headers.get("authorization", "").partition(" ")[2])
        if not caller:
            return refusal(401, "Bad credentials")
        if caller.kind not in call.route.callers:
            forbidden = caller.kind == "installation" and "app" not in call.route.callers
            return refusal(403, "Resource not accessible by integration") if forbidden else refusal(401, "Unauthorized")
        limits, resource = self._github.limits, "graphql" if call.route.path == "/graphql" else "core"
        if fault and fault.kind == "secondary_limit":
            answer = limits.secondary_refusal(fault.status, fault.seconds)
        elif fault and fault.kind == "primary_limit":
            answer = limits.primary_refusal(resource, fault.status, fault.seconds)
        elif limits.exhausted(caller, resource):
            answer = limits.primary_refusal(resource)
        elif not (answer := call.is_write and limits.count_write(caller)):
            answer = _conditional(call, _run(call))
            limits.spend(caller, resource, 0 if answer.status == 304 else call.cost)
        answer.headers = limits.headers(caller, resource) | answer.headers
        return answer

    def _caller(self, token):
        github = self._github
        if not token:
            return Caller("anonymous")
        if caller := github.tokens.get(token):
            return caller if caller.expires_at > github.now() else None
        try:
            claims = jwt.decode(token, github.public_key, ["RS256"], options={"require": ["iat", "exp", "iss"]})
        except jwt.InvalidTokenError:
            return None
        valid = str(claims["iss"]) == github.app_id and claims["exp"] <= github.now() + 600
        return Caller("app", github.app_slug) if valid else None


def _run(call):
    try:
        result = call.route.handler(call)
    except Answer as answer:
        return answer
    return result if isinstance(result, Answer) else Answer(200, result)


def _conditional(call, answer):
    if call.method != "GET" or answer.status != 200:
        return answer
    etag = f'W/"{hashlib.sha256(msgspec.json.encode(answer.json)).hexdigest()}"'
    answer.headers["etag"] = etag
    return Answer(304, None, answer.headers) if call.headers.get("if-none-match") == etag else answer
