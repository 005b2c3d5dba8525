"""How a request can end badly. No message holds a token or an issue's text."""


class GitHubError(Exception):
    pass


class RetryLater(GitHubError):
    """Not a failure: a wait that is too long to sit through. Whatever raised it was not done."""

    def __init__(self, seconds: float, reason: str = "GitHub's rate limit") -> None:
        super().__init__(f"waiting {seconds:.0f} s for {reason}")
        self.seconds = seconds
        self.reason = reason


class Refused(GitHubError):
    """GitHub did nothing, and would answer the same again."""

    def __init__(self, status: int, message: str, codes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.codes = codes  # of a 422: "already_exists"

    @property
    def is_gone(self) -> bool:
        return self.status in (404, 410)


class NotFound(Refused):
    """It does not exist, or these credentials cannot see it."""

    def __init__(self, message: str) -> None:
        super().__init__(404, message)


class Unavailable(GitHubError):
    """GitHub could not be reached or kept failing. Nothing was changed."""


class TimedOut(Unavailable):
    """A query ran past GitHub's time limit, or failed in a way that looks the same. A smaller one may not."""


class UnreadableIssue(Unavailable):
    """GitHub answered, but with an error in place of part of one issue."""


class AnswerLost(GitHubError):
    """A write was sent and may or may not have been applied, so look before repeating it."""
