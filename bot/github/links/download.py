"""Downloading one file from GitHub and from nowhere else, whatever a link or a redirect says."""

import asyncio
import re
from http import HTTPStatus

import aiohttp
from yarl import URL

MAX_BYTES = 32 * 1024 * 1024  # above the 25 MB that GitHub lets an attachment have
MAX_REDIRECTS = 3  # an attachment takes one, and one more when its repository was renamed
TIME_LIMIT = 20  # seconds for a file, redirects included

_GIST_PAGE = re.compile(r"(?:/[\w.-]+)?/([0-9a-f]{20,32})/?")
_PATHS = {  # each exact host, with the paths on it that serve logs
    "github.com": re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/"),
    "objects.githubusercontent.com": re.compile(r"/"),  # where attachments redirect to
    "gist.githubusercontent.com": re.compile(r"/"),
    "codeload.github.com": re.compile(r"/gist/"),
}
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (403, 408, 429)  # GitHub answers an exhausted limit with 403 too, and a private file with 404


class UnreadableLink(Exception):
    """`cause` completes "A linked log was not read: …". A `passing` one may be gone at the next attempt."""

    def __init__(self, cause: str, *, passing: bool = False) -> None:
        super().__init__(cause)
        self.cause = cause
        self.passing = passing


def open_session(connector: aiohttp.BaseConnector | None) -> aiohttp.ClientSession:
    """One of its own, which has no token, cookie or .netrc to send on, and unpacks nothing behind our caps."""
    return aiohttp.ClientSession(
        connector=connector,
        connector_owner=connector is None,
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=False,
        auto_decompress=False,
        headers={"User-Agent": "tftriage", "Accept-Encoding": "identity"},
    )


async def download(session: aiohttp.ClientSession, link: str) -> bytes:
    try:
        async with asyncio.timeout(TIME_LIMIT):
            return await _follow(session, _address_of(URL(link)))
    except TimeoutError as error:
        raise UnreadableLink("GitHub took too long to send it", passing=True) from error
    except ValueError as error:
        raise UnreadableLink("its address is not valid") from error
    except aiohttp.ClientError as error:
        raise UnreadableLink("the connection to GitHub failed", passing=True) from error


def _address_of(url: URL) -> URL:
    """A gist's archive holds all its files, and npm installs gists from this very address.

    Its /raw has only the first file. The API refuses an App's token, and allows 60 requests an hour without one.
    """
    if _plain_https_host(url) == "gist.github.com" and (gist := _GIST_PAGE.fullmatch(url.path)):
        return URL(f"https://codeload.github.com/gist/{gist[1]}/tar.gz/HEAD")
    return url


def _plain_https_host(url: URL) -> str | None:
    plain = url.scheme == "https" and url.port == 443 and "@" not in url.raw_authority
    return url.raw_host if plain else None


async def _follow(session: aiohttp.ClientSession, url: URL) -> bytes:
    for _ in range(MAX_REDIRECTS + 1):
        paths = _PATHS.get(_plain_https_host(url) or "")
        if not (paths and paths.match(url.path)) or ".." in url.path.split("/"):
            raise UnreadableLink("it does not lead to a gist or an attachment on GitHub")
        async with session.get(url, allow_redirects=False) as response:
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return await _content(response)
            url = url.join(URL(response.headers["Location"], encoded=True))  # requoting would break its signature
    raise UnreadableLink("it redirects too many times")


async def _content(response: aiohttp.ClientResponse) -> bytes:
    if response.status in _PASSING or response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise UnreadableLink(f"GitHub answered {response.status}", passing=True)
    if response.status != HTTPStatus.OK:
        raise UnreadableLink("it is private or was deleted")
    too_large = UnreadableLink(f"it is larger than {MAX_BYTES >> 20} MiB")
    if (response.content_length or 0) > MAX_BYTES:
        raise too_large
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_BYTES:
            raise too_large
    return bytes(content)
