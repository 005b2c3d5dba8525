"""The comment: what to do first, the evidence second, and nothing when there is nothing to act on."""
