"""A file per command, holding a function of the same name. Heavy imports go inside it, to keep --help quick."""
