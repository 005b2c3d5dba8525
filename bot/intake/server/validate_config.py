"""The settings without which the server refuses to start."""

import re

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.common.environment import Environment

REPOS_ENTRY = re.compile(r"[\w-]+(/[\w.-]+)?")


def settings_problems(environment: Environment) -> list[str]:
    """Each says how to mend it."""
    problems = []
    if not environment.webhook_secret:
        problems.append("TFTRIAGE_WEBHOOK_SECRET is not set. Set it to the webhook's secret.")
    if not environment.repos:
        problems.append("TFTRIAGE_REPOS is not set. List the repositories to serve, as OWNER/NAME or OWNER.")
    for entry in environment.repos:
        if not REPOS_ENTRY.fullmatch(entry):
            problems.append(f"TFTRIAGE_REPOS holds {entry!r}, which is neither OWNER/NAME nor OWNER.")
    if environment.app_id and not environment.private_key:
        problems.append("TFTRIAGE_PRIVATE_KEY is not set, though TFTRIAGE_APP_ID is.")
    elif environment.private_key and not environment.app_id:
        problems.append("TFTRIAGE_APP_ID is not set, though TFTRIAGE_PRIVATE_KEY is.")
    elif not environment.app_id and not environment.github_token:
        problems.append("Set TFTRIAGE_APP_ID and TFTRIAGE_PRIVATE_KEY, or TFTRIAGE_GITHUB_TOKEN.")
    if environment.private_key and not _is_key(environment.private_key):
        problems.append("TFTRIAGE_PRIVATE_KEY is not a private key. Set it to the text of the .pem file, not its path.")
    return problems


def _is_key(text: str) -> bool:
    try:
        load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return False
    return True
