"""Whether a later release already answers a report."""
