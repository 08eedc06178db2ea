"""The emulated ESP32-C3 behind a pseudo-terminal, with a cable that a test can spoil."""

import os
import select
import tty
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from support.download_mode import DownloadMode
from support.emulated_c3 import Chip

BOOT_NOISE = (
    b"\x00\xfe\x80ESP-ROM:esp32c3\r\nrst:0x1 (POWERON)\r\n~tlscost 7 0 end *0\r\nentry 0x4038"
)


class Board:
    """`spoil(board, line)` sees each line that the chip sends, and returns what the host gets."""

    def __init__(self, port, flash, tally, spoil=None, spoil_byte=None, **chip_options):
        self.port, self.flash, self.tally = port, bytearray(flash), tally
        self.spoil = spoil or (lambda _board, line: line)
        self.spoil_byte = spoil_byte or (lambda byte: byte)
        self.chip_options = chip_options
        self.chip, self.boots, self.lines = None, 0, []
        self.is_on, self.ends, self.unread = True, (), deque()
        self.plug_in()

    def plug_in(self):
        self.unplug()
        self.ends = os.openpty()
        tty.setraw(self.ends[1])
        os.set_blocking(self.ends[0], False)
        self.port.symlink_to(os.ttyname(self.ends[1]))

    def unplug(self):
        self.port.unlink(missing_ok=True)
        for end in self.ends:
            os.close(end)
        self.ends = ()
        self.unread.clear()

    def reset(self):
        self.chip.stop()

    def send(self, line):
        if self.chip.is_running:
            self.lines.append(line)
            self._put(self.spoil(self, line))

    def receive(self):
        if not self.is_on and self.chip:
            self.chip.stop()
        if not self.unread and select.select(self.ends[:1], [], [], 0.002)[0]:
            self.unread.extend(os.read(self.ends[0], 4096))
        return self.spoil_byte(self.unread.popleft()) if self.unread else None

    def power(self):
        """With an empty flash it waits to be flashed; the first plain text stands for the reset."""
        loader = DownloadMode(self.flash, self._put)
        while self.is_on and not self.chip:
            if self.flash and not loader.runs_stub:
                break
            byte = self.receive()
            if byte is not None and not loader.take(byte) and self.flash:
                break
        while self.is_on:
            self.boots += 1
            self.unread.clear()
            self._put(BOOT_NOISE)
            self.chip = Chip(bytes(self.flash), self, self.tally, **self.chip_options)
            self.chip.run()

    def _put(self, data):
        while data and self.ends and self.is_on:
            if select.select([], self.ends[:1], [], 0.01)[1]:
                with suppress(BlockingIOError):
                    data = data[os.write(self.ends[0], data) :]


@contextmanager
def powered(*arguments, **options):
    board = Board(*arguments, **options)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(board.power)
        try:
            yield board
        finally:
            board.is_on = False
            running.result()
            board.unplug()


def at(marker, *, nth=1, times=1):
    """Makes a fault strike at the nth line that holds the marker, and at so many after it."""

    def decorate(strike):
        seen = 0

        def spoil(board, line):
            nonlocal seen
            seen += marker in line
            return strike(board, line) if marker in line and nth <= seen < nth + times else line

        return spoil

    return decorate
