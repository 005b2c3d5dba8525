"""Each action as a request. Only the executor calls this, so that every write is in the action log."""

from typing import assert_never

from bot.github.api import Api
from bot.github.errors import Refused
from rules.actions import actions
from rules.actions.actions import Action


class Writes:
    def __init__(self, api: Api, name: str) -> None:
        self._api = api
        self._url = f"/repos/{name}"

    async def perform(self, number: int, action: Action) -> int | None:
        """Returns the id of a comment that it posted."""
        api, issue, comments = self._api, f"{self._url}/issues/{number}", f"{self._url}/issues/comments"
        match action:
            case actions.CreateLabel(name, colour, description):
                await api.post(f"{self._url}/labels", data={"name": name, "color": colour, "description": description})
            case actions.DeleteLabel(name):
                await api.delete(f"{self._url}/labels/{{name}}", {"name": name})
            case actions.AddLabels(names):
                await api.post(f"{issue}/labels", data={"labels": names})
            case actions.RemoveLabel(name):
                await api.delete(f"{issue}/labels/{{name}}", {"name": name})
            case actions.PostComment(body=body):
                return int((await api.post(f"{issue}/comments", data={"body": body}))["id"])
            case actions.EditComment(comment_id, body):
                await api.patch(f"{comments}/{comment_id}", data={"body": body})
            case actions.DeleteComment(comment_id):
                await api.delete(f"{comments}/{comment_id}")
            case actions.React(comment_id, content):
                await api.post(f"{comments}/{comment_id}/reactions", data={"content": content})
            case actions.CloseAsDuplicate(canonical_id=canonical_id):
                closed = {"state": "closed", "state_reason": "duplicate", "duplicate_issue_id": canonical_id}
                await api.patch(issue, data=closed)
            case actions.CloseAsFixed():
                await api.patch(issue, data={"state": "closed", "state_reason": "completed"})
            case actions.SetType(name):
                answer = await api.patch(issue, data={"type": name})
                if (answer.get("type") or {}).get("name", "").casefold() != (name or "").casefold():
                    raise Refused(422, "GitHub ignored the issue type, as it does without push access")
            case actions.Reopen():
                await api.patch(issue, data={"state": "open"})
            case _:
                assert_never(action)
        return None


def is_already_so(action: Action, refusal: Refused) -> bool:
    """Someone else got there first."""
    removes = isinstance(action, actions.RemoveLabel | actions.DeleteComment | actions.DeleteLabel)
    return refusal.is_gone if removes else "already_exists" in refusal.codes
