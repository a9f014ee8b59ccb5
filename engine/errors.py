"""The one error that means "the input is at fault"."""


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown to the user as it is."""
