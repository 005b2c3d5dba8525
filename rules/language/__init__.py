"""English: the words in which reports, commit messages and code are compared, and plurals."""
