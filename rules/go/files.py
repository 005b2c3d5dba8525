"""Which files are compiled into a provider."""


def is_go(path: str) -> bool:
    """A Go file that is no test."""
    return path.endswith(".go") and not path.endswith("_test.go")
