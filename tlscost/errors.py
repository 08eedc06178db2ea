"""Errors that a user can act on. Each message names the cause and the fix."""


class TlscostError(Exception):
    exit_status = 2


class InputError(TlscostError):
    """An argument, a file or the machine's set-up is not usable."""


class MeasurementError(TlscostError):
    """A measurement, or a tool that it needs, failed."""

    exit_status = 1


class LimitError(TlscostError):
    """Nothing meets a stated limit or budget."""

    exit_status = 3


class TlscostWarning(UserWarning):
    """From the Python API: what a command would have told its user to beware of."""
