"""The error that is shown without a traceback."""


class UserError(Exception):
    """A problem with the user's settings, data or machine. The message names the cause and the fix."""
