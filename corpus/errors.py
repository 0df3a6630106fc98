"""The exceptions that Emphora raises on purpose."""


class EmphoraError(Exception):
    """A failure that the user can act on. The message names the file, the cause and the remedy."""


class UsageError(EmphoraError):
    """The request itself is wrong, whatever the files and the corpus hold."""
