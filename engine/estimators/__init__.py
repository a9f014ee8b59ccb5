"""A file per method, and the one registry."""
