"""Moved to `jobs`."""

from bot.store.jobs import lease_job

__all__ = ["lease_job"]
