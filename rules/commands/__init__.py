"""Slash commands: finding them in a comment, and deciding what each one does. `table.py` lists them all."""
