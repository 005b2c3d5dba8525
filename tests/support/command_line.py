"""Running `tftriage` in the test's own process."""

import structlog
from click.testing import CliRunner

from bot.cli import main


def tftriage(*arguments, exit_code=0, typed=None):
    try:
        result = CliRunner().invoke(main, list(map(str, arguments)), input=typed, catch_exceptions=False)
    finally:
        structlog.reset_defaults()
    assert result.exit_code == exit_code, result.output
    return result
