"""Running as a GitHub Action: one event a process, with a cache that may be old or missing."""
