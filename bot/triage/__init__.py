"""Running the rules against a provider's clone."""
