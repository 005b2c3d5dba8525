"""Whether an earlier issue reports the same thing."""
