"""Every module here is imported, which registers its routes."""
