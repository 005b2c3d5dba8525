"""The outside world: GitHub, git, the database, web pages and the command line."""
