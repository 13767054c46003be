"""The one exception that users are meant to read."""


class KgqaError(Exception):
    """A fault that the user can mend. The message names the cause and the next step."""
