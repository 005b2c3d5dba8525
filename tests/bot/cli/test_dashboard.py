import json
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from bot.demo.example import REPOSITORY, build_provider
from tests.support.command_line import tftriage
from tests.support.dashboard import HOME
from tests.support.server import FIXED_CRASH, SAME_CRASH


@pytest.mark.parametrize("with_source", [True, False])
def test_it_serves_what_was_synced_from_a_file(tmp_path, with_source):
    clone, issues = build_provider(tmp_path / "provider").directory, tmp_path / "issues.json"
    issues.write_text(json.dumps([{"number": 1, "title": FIXED_CRASH.title, "body": FIXED_CRASH.body}]))
    tftriage("sync", "--repo", REPOSITORY, "--from", issues, "--source", clone)

    command = [Path(sys.executable).with_name("tftriage"), "dashboard", "--port", "0"]
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen([*command, *(["--source", clone] if with_source else [])], stdout=subprocess.PIPE) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline().decode())[0]
            assert b"Fixed in v1.2.0" in fetch(url).read()
            pasted = fetch(f"{url}{HOME}/paste", urlencode({"body": SAME_CRASH.body}).encode()).read()
        finally:
            process.terminate()
    assert process.returncode == 0
    assert (b"This crash is fixed in v1.2.0" in pasted) == with_source
    assert (b"history could not be read" in pasted) != with_source


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = tftriage("dashboard", "--no-source", "--port", taken.getsockname()[1], exit_code=1)
    assert "Address already in use. Choose one with --port." in result.output
