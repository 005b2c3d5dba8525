"""Evidence from what a provider's resources accept in each release."""
