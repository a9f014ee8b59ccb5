"""Everything a person sees: the page, the commands and the figures."""
