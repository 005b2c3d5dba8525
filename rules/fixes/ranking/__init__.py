"""Ranking the changes to a resource's code, as fixes or causes of a bug that left no trace."""
