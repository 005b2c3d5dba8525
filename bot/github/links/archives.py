"""The text in a download that may be a gz, a tar.gz or a zip, without ever unpacking more than is allowed."""

import gzip
import io
import re
import zipfile
import zlib

from bot.github.links.download import UnreadableLink

MAX_FILES = 20  # read from one zip
MAX_ENTRIES = 10_000  # listed in one zip; zipfile builds an object for each before anything can be read

_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_TAR, _TAR_AT = b"ustar", 257
_ZIP_ENTRY = b"PK\x01\x02"
# zipfile bounds what it unpacks at once only for these; bzip2 and LZMA could expand without limit.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def unpack(content: bytes, room: int) -> tuple[bytes, bool]:
    """At most `room` bytes, and whether that was all. The content tells the format, since people rename files."""
    whole = True
    try:
        if content.startswith(_GZIP):
            with gzip.open(io.BytesIO(content)) as file:
                content = file.read(room + 1)
        elif content.startswith(_ZIP):
            content, whole = _unzip(content, room)
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise UnreadableLink("the archive is damaged or needs a password") from error
    content, whole = content[:room], whole and len(content) <= room
    if content.startswith(_TAR, _TAR_AT):
        # A tar is its files as they are, between headers padded with zeros. So one that was cut short is read too.
        content = re.sub(rb"\0+", b"\n", content)
    return content, whole


def _unzip(content: bytes, room: int) -> tuple[bytes, bool]:
    if content.count(_ZIP_ENTRY) > MAX_ENTRIES:
        raise UnreadableLink(f"the archive lists more than {MAX_ENTRIES:,} files")
    text = bytearray()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = [file for file in archive.infolist() if file.file_size and not file.filename.startswith("__MACOSX/")]
        for file in sorted(files, key=_likeliest_first)[:MAX_FILES]:
            if file.compress_type not in _BOUNDED_METHODS:
                raise UnreadableLink("the archive's kind of compression is not supported")
            if len(text) <= room:
                text += b"\n\n" if text else b""
                with archive.open(file) as opened:
                    text += opened.read(max(room - len(text), 0) + 1)
    return bytes(text), len(files) <= MAX_FILES


def _likeliest_first(file: zipfile.ZipInfo) -> tuple[bool, bool, int]:
    """Then the smallest, so that one long debug log does not crowd out the rest."""
    name = file.filename.lower()
    return "crash" not in name and "panic" not in name, not name.endswith((".log", ".txt")), file.file_size
