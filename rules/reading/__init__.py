"""Turning what people wrote into a Report."""
