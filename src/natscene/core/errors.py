"""The error that a user's input raises."""


class InputError(ValueError):
    """Input that cannot be read or analysed at all. The message names the cause."""
