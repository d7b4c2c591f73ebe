"""Errors that a user can act on. The command line prints them without a traceback."""


class MorphcatError(Exception):
    """A job cannot go on. The message names the cause and the way out."""


class InvalidInputError(MorphcatError, ValueError):
    """An array, file, row or setting cannot be used as given."""
