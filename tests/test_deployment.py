"""The deployment files. No image is built: the Dockerfile's own commands are run in a clean virtual environment."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import urllib.request
from fnmatch import fnmatch
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]


def instructions(name):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{name} +(.*)", text, re.MULTILINE)


def is_left_out(path):
    """By .dockerignore, where a pattern starts at the root unless it starts with `**/`."""
    parts = path.split("/")
    return any(
        any(fnmatch(part, line.removeprefix("**/")) for part in (parts if line.startswith("**/") else parts[:1]))
        for line in (ROOT / ".dockerignore").read_text().splitlines()
    )


def test_the_image_does_not_run_as_root():
    assert int(instructions("USER")[-1]) > 0


def test_the_upload_can_be_built_in_whatever_order_gcloud_applies_the_exclusions():
    assert not re.search(r"^\s*!", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = [source for line in instructions("COPY") for source in line.split()[:-1]]
    needed = subprocess.check_output(["git", "ls-files", "Dockerfile", *copied], cwd=ROOT, text=True).splitlines()
    assert len(needed) > 100
    assert list(filter(is_left_out, needed)) == []


def test_no_secret_is_committed_or_uploaded():
    app = yaml.safe_load((ROOT / "app.yaml").read_text())
    assert "env_variables" not in app
    assert set(app["includes"]) <= set((ROOT / ".gitignore").read_text().splitlines())
    private = [
        *app["includes"],
        "tftriage.env",
        "bot/.env",
        "app.private-key.pem",
        "home/tftriage.sqlite",
        ".git/config",
    ]
    assert all(map(is_left_out, private))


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


def test_every_dependency_is_imported():
    sources = "\n".join(file.read_text() for folder in ("bot", "rules") for file in (ROOT / folder).rglob("*.py"))
    modules = set(re.findall(r"^\s*(?:from|import) (\w+)", sources, re.MULTILINE)) | {"psycopg"}  # SQLAlchemy's driver
    providers = packages_distributions()
    imported = {re.sub(r"[_.]", "-", name).lower() for it in modules for name in providers.get(it, ())}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", each)[0] for each in declared} <= imported
