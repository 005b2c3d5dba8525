import html
import json
import os
import re
import stat
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import pytest
import yaml
from click.testing import CliRunner

from bot.cli import main
from bot.common.environment import read_environment
from bot.intake.server.validate_config import settings_problems

ARGUMENTS = ["setup", "--no-browser", "--url", "triage.example/webhook/", "--repos", "Acme/terraform-provider-cloud"]


def register(github, directory, *options):
    """Runs the command and does what a person would do in the browser. Returns the manifest and the output."""
    command = [sys.executable, "-c", "from bot.cli import main; main()", *ARGUMENTS, *options]
    variables = os.environ | {"TFTRIAGE_GITHUB_API_URL": github.api_url}
    with subprocess.Popen(command, env=variables, cwd=directory, stdout=subprocess.PIPE, text=True) as setup:
        try:
            page = urllib.request.urlopen(setup.stdout.readline().split()[-1]).read().decode()
            manifest, action, _ = map(html.unescape, re.findall(r'(?:value|formaction)="([^"]*)"', page))
            assert "/organizations/acme/settings/apps/new" in action
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.urlopen(json.loads(manifest)["redirect_url"] + "?code=theirs&state=guessed")
            answer = urllib.request.urlopen(action, urllib.parse.urlencode({"manifest": manifest}).encode())
            assert "/installations/new" in answer.read().decode()
            output = setup.communicate(timeout=30)[0]
        finally:
            setup.kill()
    assert setup.returncode == 0
    return json.loads(manifest), output


def test_setup_asks_for_the_least_and_leaves_settings_that_every_command_reads(github, home, tmp_path):
    manifest, output = register(github, tmp_path)
    assert manifest["default_permissions"] == {"issues": "write", "contents": "read", "metadata": "read"}
    assert manifest["hook_attributes"] == {"url": "https://triage.example/webhook"}
    assert manifest["callback_urls"] == ["https://triage.example/login/callback"]
    assert manifest["public"] is True  # or only the owner's members could sign in
    assert stat.S_IMODE((home / "tftriage.env").stat().st_mode) == 0o600

    environment = read_environment()
    assert settings_problems(environment) == []
    assert environment.dry_run
    assert environment.private_key == github.private_key.strip()
    assert (environment.api_url, environment.client_secret) == (github.api_url, "client0secret")
    assert not any(secret in output for secret in ("client0secret", "PRIVATE KEY", github.hooks.secret))


@pytest.mark.parametrize("can_be_set", [True, False])
def test_the_key_is_kept_when_github_makes_no_webhook_secret(github, tmp_path, can_be_set):
    github.hooks.secret = None
    if not can_be_set:
        github.faults.add("error", "PATCH", times=None, status=403)
    _, output = register(github, tmp_path)
    environment = read_environment()
    assert settings_problems(environment) == []
    assert github.hooks.secret == (environment.webhook_secret if can_be_set else None)
    assert ("set it to TFTRIAGE_WEBHOOK_SECRET" in output) is not can_be_set


def test_for_app_engine_it_writes_the_file_that_app_yaml_includes(github, tmp_path):
    register(github, tmp_path, "--app-engine")
    variables = yaml.safe_load((tmp_path / "secrets.yaml").read_text())["env_variables"]
    assert variables["TFTRIAGE_APP_ID"] == github.app_id
    assert "/cloudsql/" in variables["DATABASE_URL"]


def test_existing_settings_are_never_overwritten(home):
    home.mkdir()
    (home / "tftriage.env").write_text("TFTRIAGE_APP_ID=1\n")
    result = CliRunner().invoke(main, ARGUMENTS)
    assert (result.exit_code, "exists" in result.output) == (1, True)
    assert (home / "tftriage.env").read_text() == "TFTRIAGE_APP_ID=1\n"


@pytest.mark.parametrize(("option", "value"), [("--url", "ftp://triage.example"), ("--repos", "a/b/c")])
def test_a_mistyped_option_is_named(option, value):
    result = CliRunner().invoke(main, [*ARGUMENTS, option, value])
    assert (result.exit_code, option in result.output) == (2, True)


def test_a_variable_outranks_the_settings_file(home, monkeypatch):
    home.mkdir()
    (home / "tftriage.env").write_text("TFTRIAGE_DRY_RUN=1\nexport TFTRIAGE_WEBHOOK_SECRET='a ${b}'\n")
    monkeypatch.setenv("TFTRIAGE_DRY_RUN", "0")
    environment = read_environment()
    assert (environment.dry_run, environment.webhook_secret) == (False, "a ${b}")
