"""A file or a folder per tab, and the parts that tabs share."""
