"""The error that users are meant to read."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the cause, and how to mend it.

    Commands print it and exit 2; pages and the API show it as a 400.
    """
