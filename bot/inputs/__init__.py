"""Issues from files, standard input and JSON."""

from bot.github.issue_json import parse_issue
from bot.inputs.files import InputError, read_issues

__all__ = ["InputError", "parse_issue", "read_issues"]
