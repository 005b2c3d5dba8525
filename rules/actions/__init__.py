"""The difference between a triage and what is on GitHub, as writes to make."""
