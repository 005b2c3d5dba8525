"""Every host name resolves to one local TLS server, so the product's own URLs are used and nothing leaves."""

import asyncio
import gzip
import io
import socket
import ssl
import tarfile
import zipfile
from datetime import UTC, datetime

import aiohttp
import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from bot.github.links import archives, download, fetcher
from bot.github.links.fetcher import DelayedLog, LogFetcher
from rules.reading.links import LogLink

GIST = "0123456789abcdef0123456789abcdef"
FILE = "https://github.com/user-attachments/files/1/crash.log"
STORED = "https://objects.githubusercontent.com/files/1?signature=a%2Fb%3D"


class Hosts(AbstractResolver):
    def __init__(self):
        self.answers = {}
        self.requests = []
        self.resolved = []

    async def resolve(self, host, port=0, family=socket.AF_INET):
        self.resolved.append(host)
        return [{"hostname": host, "host": "127.0.0.1", "port": self.port, "family": family, "proto": 0, "flags": 0}]

    async def close(self):
        pass

    async def handle(self, request):
        self.requests.append(request)
        answer = self.answers.get(f"https://{request.host}{request.raw_path}", 404)
        if isinstance(answer, int):
            return web.Response(status=answer)
        if isinstance(answer, str):
            return web.Response(status=302, headers={"Location": answer, "Set-Cookie": "session=1"})
        return web.Response(body=answer) if isinstance(answer, bytes) else await answer(request)

    async def fetch(self, *urls, author="reporter"):
        return await self.fetcher.fetch([LogLink(url, author, author == "reporter") for url in urls])


class LocalConnector(aiohttp.TCPConnector):
    """Sends addresses through the resolver too, so that not even a broken guard could reach another socket."""

    async def _resolve_host(self, host, port, traces=None):
        return await self._resolver.resolve(host)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    key = ed25519.Ed25519PrivateKey.generate()
    name = x509.Name.from_rfc4514_string("CN=localhost")
    start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end).sign(key, None)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    path.write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()) + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.fixture
async def hosts(tls):
    hosts = Hosts()
    server = RawTestServer(hosts.handle)
    await server.start_server(ssl=tls)
    hosts.port = server.port
    async with LocalConnector(resolver=hosts, ssl=False) as connector:
        hosts.fetcher = LogFetcher(connector)
        yield hosts
    await server.close()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [b"panic: x", "panic: x".encode("utf-8-sig"), gzip.compress(b"panic: x", mtime=0), zipped({"a.log": "panic: x"})],
    ids=["text", "bom", "gz", "zip"],
)
async def test_an_attachment_is_read_through_its_signed_redirect(hosts, content):
    hosts.answers = {FILE: STORED, STORED: content}
    [log] = await hosts.fetch(FILE, author="bystander")
    assert (log.url, log.text, log.problem, log.by_reporter) == (FILE, "panic: x", None, False)


@pytest.mark.parametrize("page", [f"https://gist.github.com/someone/{GIST}", f"https://gist.github.com/{GIST}"])
async def test_all_of_a_gists_files_are_read(hosts, page):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", pax_headers={"comment": GIST}) as archive:
        for name, content in {"gist/a.tf": b"config", "gist/crash.log": b"panic: x"}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    hosts.answers = {f"https://codeload.github.com/gist/{GIST}/tar.gz/HEAD": buffer.getvalue()}
    [log] = await hosts.fetch(page)
    assert {"config", "panic: x"} <= set(log.text.split("\n"))


async def test_of_a_zips_files_the_crash_is_read_first(hosts):
    hosts.answers = {FILE: zipped({"a/": "", "a/a.tf": "config", "a/debug.log": "debug", "a/panic-output": "panic: x"})}
    [log] = await hosts.fetch(FILE)
    assert log.text == "panic: x\n\ndebug\n\nconfig"


REFUSED = [
    FILE.replace("https", "http"),
    FILE.replace("github.com", "github.com.example.invalid"),
    FILE.replace("github.com", "github.com@example.invalid"),
    FILE.replace("github.com", "user:password@github.com"),
    FILE.replace("github.com", "github.com:8443"),
    FILE.replace("github.com", "github.com:port"),
    FILE.replace("github.com", "127.0.0.1"),
    "https://github.com/login",
    "https://github.com/user-attachments/files/1/../../../login",
    "https://github.com/user-attachments/files/1/%2e%2e/%2e%2e/%2e%2e/login",
    "https://codeload.github.com/owner/repository/zip/HEAD",
    "https://raw.githubusercontent.com/owner/repository/main/crash.log",
]


@pytest.mark.parametrize("url", REFUSED)
async def test_nothing_else_is_connected_to_directly_or_by_redirect(hosts, url):
    [direct] = await hosts.fetch(url)
    assert hosts.resolved == []
    hosts.answers = {FILE: url}
    [redirected] = await hosts.fetch(FILE)
    assert (hosts.resolved, len(hosts.requests)) == (["github.com"], 1)
    for log in (direct, redirected):
        assert log.problem
        assert not isinstance(log, DelayedLog)


async def test_no_credentials_or_cookies_are_sent(hosts, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    moved = FILE.replace("/1/", "/2/")
    hosts.answers = {FILE: moved, moved: b"log"}
    await hosts.fetch(FILE)
    assert [{"Authorization", "Cookie"} & set(request.headers) for request in hosts.requests] == [set(), set()]


async def test_a_redirect_loop_ends(hosts):
    hosts.answers = {FILE: FILE}
    [log] = await hosts.fetch(FILE)
    assert "redirects too many times" in log.problem


@pytest.mark.parametrize(("answer", "passing"), [(b"log", False), (404, False), (403, True), (429, True), (502, True)])
async def test_only_a_passing_failure_is_tried_again(hosts, answer, passing):
    hosts.answers = {FILE: answer}
    first, second = await hosts.fetch(FILE), await hosts.fetch(FILE)
    assert first == second
    assert isinstance(first[0], DelayedLog) == passing
    assert len(hosts.requests) == (2 if passing else 1)


def endless(chunk):
    async def answer(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(0.005)

    return answer


async def test_a_trickle_runs_out_of_time(hosts, monkeypatch):
    monkeypatch.setattr(download, "TIME_LIMIT", 0.2)
    hosts.answers = {FILE: endless(b"x")}
    [log] = await hosts.fetch(FILE)
    assert isinstance(log, DelayedLog)
    assert "too long" in log.problem


@pytest.mark.parametrize("answer", [b"x" * 2000, endless(b"x" * 600)], ids=["declared", "endless"])
async def test_a_download_stops_at_the_cap(hosts, monkeypatch, answer):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    hosts.answers = {FILE: answer}
    [log] = await hosts.fetch(FILE)
    assert "larger than" in log.problem


async def test_unpacking_stops_at_the_caps_of_a_log_and_of_an_issue(hosts, monkeypatch):
    monkeypatch.setattr(fetcher, "MAX_TEXT", 2000)
    bomb = b"x" * 1_000_000
    hosts.answers = {FILE: gzip.compress(bomb), f"{FILE}2": zipped({"a": bomb, "b": bomb}), f"{FILE}3": b"log"}
    logs = await hosts.fetch(*hosts.answers)
    assert [len(log.text) for log in logs] == [1000, 1000, 0]
    assert all("too large to read whole" in log.problem for log in logs)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"log" * 99, mtime=0)[:-9], "damaged"),
        (zipped({"a": "log"})[:40], "damaged"),
        (zipped({"a": "log"}, zipfile.ZIP_BZIP2), "not supported"),
        (zipped({str(n): "log" for n in range(archives.MAX_FILES + 1)}), "too large to read whole"),
        (zipped({str(n): "log" for n in range(51)}), "lists more than"),
    ],
    ids=["gz", "zip", "bzip2", "files", "entries"],
)
async def test_an_archive_that_cannot_be_read_says_why(hosts, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 50)
    hosts.answers = {FILE: content}
    [log] = await hosts.fetch(FILE)
    assert cause in log.problem


async def test_links_are_counted_by_author_and_by_issue(hosts):
    links = [LogLink(f"{FILE}{author}{n}", author, False) for author in "abc" for n in range(9)]
    hosts.answers = {link.url: b"log" for link in links}
    *read, note = await hosts.fetcher.fetch(links)
    assert [log.url.removeprefix(FILE) for log in read] == ["a0", "a1", "a2", "a3", "b0", "b1"]
    assert len(hosts.requests) == 6
    assert "only 4 links of each person" in note.problem


async def test_an_authors_allowance_spans_issues(hosts, monkeypatch):
    monkeypatch.setattr(fetcher, "MAX_DOWNLOADS_OF_AUTHOR", 1)
    hosts.answers = {FILE: b"one", f"{FILE}2": b"two"}
    await hosts.fetch(FILE)
    cached, refused = await hosts.fetch(FILE, f"{FILE}2")
    assert (cached.text, type(refused), len(hosts.requests)) == ("one", DelayedLog, 1)
    assert (await hosts.fetch(f"{FILE}2", author="other"))[0].text == "two"
