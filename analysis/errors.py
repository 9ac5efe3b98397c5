"""The error that users are meant to read."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and, where there is one, the fix."""
