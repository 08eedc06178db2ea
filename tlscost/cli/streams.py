"""Makes the standard streams safe to write to, whether or not anybody reads them."""

import io
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Stream(io.FileIO):
    """After a write has failed, the rest goes nowhere.

    A reader that has left, as `head` does, is no error: the command ends with its own status.
    """

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            if isinstance(error, BrokenPipeError) or self.fileno() == 2:
                return super().write(data)
            raise OSError(error.errno, error.strerror, "standard output") from error


def prepare() -> None:
    # The next file to be opened would take a closed stream's number, and get what is printed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Stream(number, "w", closefd=False)),
            encoding=getattr(stream, "encoding", None),
            # A locale that lacks a character of a caption or a label must not cost the rows.
            errors="backslashreplace",
            line_buffering=True,
        )
        for number, stream in ((1, sys.stdout), (2, sys.stderr))
    )
