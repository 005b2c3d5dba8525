"""The App that tftriage needs, and no more."""

from typing import Any

PERMISSIONS = {
    "issues": "write",  # labels, comments and reactions
    "contents": "read",  # cloning, and the push and release events
    "metadata": "read",  # people's roles, and the label and repository events
}
SUBSCRIPTIONS = ("issues", "issue_comment", "label", "push", "release", "repository")


def app_manifest(public_url: str, owners: list[str], redirect_url: str) -> dict[str, Any]:
    return {
        "name": f"tftriage-{owners[0]}"[
            :34
        ],  # GitHub's limit; names are unique across it, and its form can change this
        "description": "Triages this Terraform provider's issues.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "callback_urls": [f"{public_url}/login/callback"],
        "redirect_url": redirect_url,
        "public": len(owners) > 1,  # a private App can be installed only on the account that owns it
        "default_permissions": PERMISSIONS,
        "default_events": SUBSCRIPTIONS,
    }
