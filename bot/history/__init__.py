"""A provider's history, read with the git program."""
