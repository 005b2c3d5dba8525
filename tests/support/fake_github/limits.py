"""Primary and secondary rate limits."""

import math
from collections import defaultdict, deque

from tests.support.fake_github.routing import Answer

CONTENT_LIMITS = {60: 80, 3600: 500}  # GitHub's: seconds, to writes


class Limits:
    def __init__(self, github):
        self._github = github
        self.hourly = {"core": 5000, "graphql": 5000}
        self.content = {}  # set it to CONTENT_LIMITS where the bot's pacing is on
        self.spent = defaultdict(int)  # by resource, for all callers and hours
        self._windows = {}
        self._writes = defaultdict(lambda: deque(maxlen=1000))

    def refill(self):
        """As an hour later, without moving the clock."""
        self._windows.clear()

    def exhausted(self, caller, resource):
        return self._window(caller, resource)["used"] >= self._limit(caller, resource)

    def spend(self, caller, resource, points):
        self._window(caller, resource)["used"] += points
        self.spent[resource] += points

    def headers(self, caller, resource):
        window, limit = self._window(caller, resource), self._limit(caller, resource)
        values = {"limit": limit, "remaining": max(limit - window["used"], 0), "resource": resource, **window}
        return {f"x-ratelimit-{name}": str(value) for name, value in values.items()}

    def primary_refusal(self, resource, status=None, seconds=None):
        headers = {"x-ratelimit-remaining": "0"}
        if seconds is not None:
            headers["x-ratelimit-reset"] = str(math.ceil(self._github.now() + seconds))
        if resource == "graphql":
            return Answer(200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers)
        return Answer(status or 403, {"message": "API rate limit exceeded"}, headers)

    def secondary_refusal(self, status, seconds):
        headers = {} if seconds is None else {"retry-after": str(math.ceil(seconds))}
        body = {"message": "You have exceeded a secondary rate limit."}
        return Answer(status or 403, {"errors": [body]} if status == 200 else body, headers)

    def count_write(self, caller):
        """A refusal when it is one too many."""
        now, times = self._github.now(), self._writes[caller.account]
        for seconds, most in self.content.items():
            if len(times) >= most and times[-most] > now - seconds:
                return self.secondary_refusal(403, times[-most] + seconds - now)
        times.append(now)
        return None

    def _limit(self, caller, resource):
        return min(self.hourly[resource], {"anonymous": 60, "workflow": 1000}.get(caller.kind, math.inf))

    def _window(self, caller, resource):
        key, now = (caller.account, resource), self._github.now()
        if key not in self._windows or self._windows[key]["reset"] <= now:
            self._windows[key] = {"used": 0, "reset": int(now) + 3600}
        return self._windows[key]
