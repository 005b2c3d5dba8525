"""Three replicas under fire: `python -m tests.faults --help`."""
