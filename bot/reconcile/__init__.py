"""Bringing an issue on GitHub in line with its triage."""
