"""The package as users get it, run outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not os.environ.get("TEST_IMAGE"), reason="installs from PyPI; `make image-check` runs it")
@pytest.mark.timeout(900)
def test_a_wheel_built_from_the_git_url_runs_the_demo_and_check(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--no-compile", f"git+{ROOT.as_uri()}")

    assert "This crash is fixed in v1.2.0." in run("venv/bin/tftriage", "demo")
    answer = json.loads(run("venv/bin/tftriage", "check", ROOT / "examples/crash.md", "--no-source", "--json"))
    assert "service/apimanagement" in answer["labels"]
