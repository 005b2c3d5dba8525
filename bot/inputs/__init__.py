"""Issues from files, standard input and JSON."""

from bot.inputs.files import InputError, read_issues
from bot.inputs.issue_json import parse_issue

__all__ = ["InputError", "parse_issue", "read_issues"]
