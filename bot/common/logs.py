"""JSON logs that hold neither a credential nor an issue's text."""

import logging
import re
import sys
import traceback
from pathlib import Path

import structlog
from sqlalchemy.exc import DBAPIError, OperationalError
from structlog.typing import EventDict

# GitHub's tokens, whose length varies and which can hold a JWT; a JWT; a password in a URL.
_CREDENTIAL = re.compile(r"\b(?:gh[pousr]_|github_pat_|eyJ)[\w.-]+|(?<=://)[^/@\s]+(?=@)")


def configure_logs() -> None:
    """To standard error, libraries' warnings included."""
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _sanitise,
    ]
    structlog.configure(
        processors=[*shared, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(foreign_pre_chain=shared, processor=structlog.processors.JSONRenderer())
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def describe(error: BaseException) -> str:
    """One line. A message is kept only where it cannot quote an issue, as a KeyError's or a ValueError's can."""
    name = type(error).__name__
    ours = type(error).__module__.partition(".")[0] in {"bot", "rules"}
    if ours or isinstance(error, OSError | OperationalError):
        return _CREDENTIAL.sub("[hidden]", f"{name}: {reason_of(error)}".removesuffix(": ").replace("\0", ""))
    return " at ".join([name, *_frames(error)[-1:]])


def reason_of(error: BaseException) -> str:
    """The driver's first line: the statement and PostgreSQL's DETAIL, which follow it, can hold a row's values."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]


def failure(error: BaseException) -> dict[str, object]:
    """Fields for a log entry, in place of `exc_info`, whose usual renderers print messages and local variables."""
    return {"error": describe(error), "traceback": _frames(error)}


def _frames(error: BaseException) -> list[str]:
    frames = traceback.extract_tb(error.__traceback__)
    return [f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames]


def _sanitise(_logger: object, _method: str, entry: EventDict) -> EventDict:
    if isinstance(exc_info := entry.pop("exc_info", None), tuple) and exc_info[1]:  # a library's
        entry.update(failure(exc_info[1]))
    return {
        key: _CREDENTIAL.sub("[hidden]", value) if isinstance(value, str) else value for key, value in entry.items()
    }
