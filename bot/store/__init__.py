"""The database, which is the truth that every cache is rebuilt from."""
