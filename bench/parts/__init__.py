"""One module for each path. Its `measure` takes the lab and yields figures."""
