"""A clone's blobs and trees, read with libgit2. Asking a git process for each takes three times as long."""

import re
from types import SimpleNamespace
from unittest.mock import patch

from cachetools import LRUCache

from bot.history.git import Git
from rules.history import HistoryError

# Importing pygit2 loads the system's certificates, and fails where there are none. We make no connection through it.
with patch("ssl.get_default_verify_paths", return_value=SimpleNamespace(cafile=None, capath="/")):
    import pygit2

CACHE_BYTES = 12 << 20  # every revision of a much-edited resource file, which one verdict reads several times

_FILE, _DIRECTORY = (b"100644", b"100755"), (b"40000",)  # the modes of a tree's entries
_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)

pygit2.settings.mwindow_size = 128 << 10  # mapped packs count as resident memory
pygit2.settings.mwindow_mapped_limit = 8 << 20
pygit2.settings.enable_caching(False)
pygit2.settings.enable_strict_hash_verification(False)  # as in git, which relies on zlib's checksum


class Objects:
    """Raises HistoryError for an object that the clone lacks or cannot unpack.

    Trees are searched as they are stored, since parsing a directory of a thousand pages takes longer than reading it.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._database: pygit2.Odb | None = None
        self._contents: LRUCache[str, bytes] = LRUCache(CACHE_BYTES, lambda content: len(content) + 200)
        self._tree_ids: LRUCache[tuple[str, str], str | None] = LRUCache(10_000)

    def content(self, object_id: str) -> bytes:
        try:
            return self._contents[object_id]
        except KeyError:
            content = self._read(object_id)
        if len(content) < CACHE_BYTES // 8:
            self._contents[object_id] = content
        return content

    def blob_id(self, revision: str, path: str) -> str | None:
        return self._entry_id(revision, path, _FILE)

    def tree_id(self, revision: str, directory: str) -> str | None:
        try:
            return self._tree_ids[revision, directory]
        except KeyError:
            found = self._entry_id(revision, directory, _DIRECTORY) if directory else self._root(revision)
        self._tree_ids[revision, directory] = found
        return found

    def entries(self, tree_id: str) -> dict[str, str]:
        """Name to id, without links and submodules. A directory's name ends in `/`."""
        return {
            name.decode(errors="replace") + ("/" if mode in _DIRECTORY else ""): entry.hex()
            for mode, name, entry in _ENTRY.findall(self.content(tree_id))
            if mode in _FILE or mode in _DIRECTORY
        }

    def close(self) -> None:
        self._database = None

    def _root(self, commit: str) -> str:
        return self.content(commit).split(maxsplit=2)[1].decode()  # a commit starts with "tree ID"

    def _entry_id(self, revision: str, path: str, modes: tuple[bytes, ...]) -> str | None:
        directory, _, name = path.rpartition("/")
        tree = self.content(parent) if (parent := self.tree_id(revision, directory)) else b""
        for mode in modes:
            header = b"%s %s\0" % (mode, name.encode())  # only a name with a mode in it could be mistaken for it
            if (start := tree.find(header)) >= 0:
                return tree[start + len(header) : start + len(header) + 20].hex()
        return None

    def _read(self, object_id: str) -> bytes:
        if len(object_id) != 40:
            raise HistoryError(f"{object_id} is no SHA-1 id, and libgit2 reads no others")
        try:
            if self._database is None:
                self._database = pygit2.Odb(self._git.object_directory())
            return self._database.read(object_id)[1]
        except (KeyError, ValueError, OSError, pygit2.GitError) as error:
            self.close()  # a damaged clone is made again, and its old packs would stay open
            raise self._git.error(f"the clone lacks object {object_id}") from error
