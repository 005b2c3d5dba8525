import re
import signal
import subprocess
import sys
import urllib.request

from click.testing import CliRunner

from bot.cli import main


def test_the_demo_triages_each_example_through_the_server(home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    result = CliRunner().invoke(main, ["demo"])
    assert result.exit_code == 0, result.output

    _, fixed, duplicate, present, plain = result.stdout.split("\n\n#")[:5]
    assert "panic/compute.resourceServerRead" in fixed
    assert "This crash is fixed in v1.2.0." in fixed
    assert "Also reported in #1 (open)" in duplicate
    assert "This crash is not fixed yet." in present
    assert "service/storage" in plain
    assert "No comment" in plain
    assert not home.exists()


def test_the_demo_serves_its_issues_on_the_dashboard():
    command = [sys.executable, "-c", "from bot.cli import main; main()", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(
                found[0] for line in demo.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+(?= until)", line))
            )
            assert "compute.resourceServerRead" in urllib.request.urlopen(url).read().decode()
            demo.send_signal(signal.SIGINT)
            assert demo.wait(20) == 0
        finally:
            demo.kill()
