"""Each replica's in-memory index of a repository's issues."""
