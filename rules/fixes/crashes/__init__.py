"""Following a crash through the provider's history."""
