"""Registering the GitHub App, and checking an installation."""
