"""The deployment files. No image is built: the Dockerfile's own commands are run in a clean virtual environment."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]


def instructions(name):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{name} +(.*)", text, re.MULTILINE)


def test_the_image_does_not_run_as_root_and_can_hold_no_settings_file():
    assert int(instructions("USER")[-1]) > 0
    ignored = (ROOT / ".dockerignore").read_text().splitlines()
    copied = {source for line in instructions("COPY") for source in line.split()[:-1]}
    assert "*" in ignored
    assert {line[1:] for line in ignored if line.startswith("!")} == copied


def test_app_yaml_holds_no_secret_and_what_it_includes_is_never_committed_or_uploaded():
    app = yaml.safe_load((ROOT / "app.yaml").read_text())
    assert "env_variables" not in app
    for ignore_file in (".gitignore", ".gcloudignore"):
        assert set(app["includes"]) <= set((ROOT / ignore_file).read_text().splitlines())


@pytest.mark.skipif(not os.environ.get("TEST_IMAGE"), reason="installs from PyPI; `make image-check` runs it")
@pytest.mark.timeout(900)
def test_the_dockerfiles_commands_install_start_and_pass_the_health_checks(github, tmp_path):
    app, venv = tmp_path / "app", tmp_path / "venv"
    app.mkdir()
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    variables = os.environ | dict(pair.split("=") for line in instructions("ENV") for pair in line.split())
    variables["PATH"] = f"{venv / 'bin'}{os.pathsep}{variables['PATH']}"
    for *sources, target in map(str.split, instructions("COPY")):
        for source in (ROOT / name for name in sources):
            (shutil.copytree if source.is_dir() else shutil.copy)(source, app / target)
    installs = [command for command in instructions("RUN") if command.startswith("pip ")]
    for command in [*installs, "pip check"]:
        subprocess.run(command, shell=True, check=True, cwd=app, env=variables)

    github.add_repository("acme/terraform-provider-cloud")
    variables |= github.variables() | {"TFTRIAGE_HOME": str(tmp_path / "data"), "TFTRIAGE_GIT_URL": str(tmp_path)}
    start = [*json.loads(instructions("CMD")[0]), "--host", "127.0.0.1"]
    with subprocess.Popen(start, cwd=tmp_path, env=variables | {"PORT": "0"}, stderr=subprocess.PIPE) as server:
        try:
            url = next(json.loads(line)["url"] for line in server.stderr if b'"listening"' in line)
            health_check = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
            subprocess.run(health_check, check=True, env=variables | {"PORT": url.rpartition(":")[2]})
            app_yaml = yaml.safe_load((ROOT / "app.yaml").read_text())
            for check in ("liveness_check", "readiness_check"):
                assert urllib.request.urlopen(url + app_yaml[check]["path"]).status == 200
            server.send_signal(signal.SIGTERM)
            assert server.wait(20) == 0
        finally:
            server.kill()
