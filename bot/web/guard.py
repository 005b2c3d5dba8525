"""What every answer of the dashboard passes through: the check on POSTs, the wording of errors, and the headers."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus

import structlog
from aiohttp import web
from sqlalchemy.exc import SQLAlchemyError

from bot.github.errors import GitHubError, Refused
from bot.logs import describe
from bot.web.rendering import html, json

Handler = Callable[[web.Request], Awaitable[web.Response]]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # addresses hold the names of private repositories
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

log = structlog.get_logger()


def guarded(handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        try:
            if request.method == "POST" and _is_cross_site(request):
                raise web.HTTPForbidden(text="This form was sent from another site.")
            response = await handler(request)
        except web.HTTPError as error:
            response = _error(request, error.status, error.text or "")
        except (GitHubError, SQLAlchemyError) as error:
            response = _failure(request, error)
        response.headers.update(HEADERS | dict(response.headers))
        return response

    return handle


def _is_cross_site(request: web.Request) -> bool:
    """A request with neither header comes from no browser, and so carries nobody else's cookies."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _failure(request: web.Request, error: Exception) -> web.Response:
    if isinstance(error, Refused) and error.status == 401:
        return _error(request, 401, "GitHub does not accept this token.")
    log.warning("dashboard_unavailable", error=describe(error))
    if isinstance(error, GitHubError):
        return _error(request, 503, "GitHub cannot confirm your access just now. Please try again shortly.")
    return _error(request, 503, "The database is unavailable. Please try again shortly.")


def _error(request: web.Request, status: int, message: str) -> web.Response:
    if request.path.startswith("/api/"):
        response = json({"message": message}, status)
    elif status == 401:
        response = html("sign_in.html", status, back_to=request.raw_path)
    else:
        response = html("error.html", status, heading=HTTPStatus(status).phrase, message=message)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
