"""An ESP32-C3 made of Unicorn's RISC-V core and the few peripherals that the image may touch.

It boots what is in its flash as the boot ROM would. Its addresses are written out again here, so
that a slip in the firmware's header meets an unknown register.
"""

import ctypes
import io
from pathlib import Path

import unicorn
from esptool.bin_image import ESP32C3FirmwareImage
from unicorn import riscv_const

DATA_BUS, CODE_BUS, SRAM_BYTES = 0x3FC80000, 0x40380000, 0x60000
ROM_BUFFERS, ROM_VARIABLES = 0x3FCCAE00, 0x3FCDE710
PERIPHERALS = 0x60000000

UART_FIFO, UART_STATUS = 0x60000000, 0x6000001C
USB_FIFO, USB_STATE = 0x60043000, 0x60043004
TIMER_UPDATE, TIMER_HIGH, TIMER_LOW = 0x60023004, 0x60023040, 0x60023044
RESET, CLOCK = 0x60008000, 0x600C0058
RTC_WATCHDOG, GROUP_WATCHDOG, SUPER_WATCHDOG = 0x60008090, 0x6001F048, 0x600080AC
LOCKS = {
    RTC_WATCHDOG: (0x600080A8, 0x50D83AA1),
    GROUP_WATCHDOG: (0x6001F064, 0x50D83AA1),
    SUPER_WATCHDOG: (0x600080B0, 0x8F1D312A),
}
AFTER_BOOT = {
    **{lock: 0 for lock, _ in LOCKS.values()},
    **dict.fromkeys((0x60008034, 0x600080D8, 0x6000810C, 0x60023000, 0x600C0010), 0),
    RTC_WATCHDOG: 1 << 12,
    GROUP_WATCHDOG: 1 << 14,
    SUPER_WATCHDOG: 0,
    CLOCK: 1,  # the crystal, halved
}
EVENT, MODE, COUNT = 0x7E0, 0x7E1, 0x7E2
ILLEGAL_INSTRUCTION = 2


class Chip:
    """One boot. `cable` has `receive()`, which gives a byte or None, and `send(bytes)`."""

    def __init__(self, flash, cable, tally, *, connector="uart", cycles_per_instruction=1):
        self.cable, self.connector = cable, connector
        self.cycles_per_instruction = cycles_per_instruction
        self.registers, self.counter_setup = dict(AFTER_BOOT), {EVENT: 0, MODE: 3}
        self.instructions = ctypes.c_uint64(0)
        self.waiting, self.packet, self.timer, self.trap_at_next_reading = None, b"", 0, False
        self.is_running, self.readings = True, 0

        self.core = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        self.sram = ctypes.create_string_buffer(b"\xa7" * SRAM_BYTES, SRAM_BYTES)
        for bus, rights in ((DATA_BUS, unicorn.UC_PROT_WRITE), (CODE_BUS, unicorn.UC_PROT_EXEC)):
            self.core.mem_map_ptr(bus, SRAM_BYTES, unicorn.UC_PROT_READ | rights, self.sram)
        self.core.mmio_map(PERIPHERALS, 0x100000, self._read, None, self._write, None)
        self.core.hook_add(unicorn.UC_HOOK_INTR, self._trap)
        library = ctypes.CDLL(str(next(Path(unicorn.__file__).parent.glob("lib/libunicorn.so*"))))
        whole_range = ctypes.c_uint64(1), ctypes.c_uint64(0)
        hook = (unicorn.UC_HOOK_CODE, tally, ctypes.byref(self.instructions), *whole_range)
        assert library.uc_hook_add(self.core._uch, ctypes.byref(ctypes.c_size_t()), *hook) == 0

        image = ESP32C3FirmwareImage(io.BytesIO(flash))
        assert image.chip_id == 5 and image.checksum == image.calculate_checksum()
        for segment in image.segments:
            offset = segment.addr - (CODE_BUS if segment.addr >= CODE_BUS else DATA_BUS)
            assert 0 <= offset <= ROM_BUFFERS - DATA_BUS - len(segment.data)
            self.sram[offset : offset + len(segment.data)] = segment.data
        self.entry = image.entrypoint

    def run(self):
        self.core.emu_start(self.entry, 0)
        assert not self.is_running
        assert set(self.sram[ROM_VARIABLES - DATA_BUS :]) == {0xA7}

    def stop(self):
        """From one of the chip's own callbacks."""
        self.is_running = False
        self.core.emu_stop()

    @property
    def cycles(self):
        # So near the end of 32 bits that the counter wraps in an early cell.
        return 2**32 - 6_000_000 + self.instructions.value * self.cycles_per_instruction

    @property
    def watchdogs_are_off(self):
        running = self.registers[RTC_WATCHDOG] & (1 << 31 | 1 << 12)
        running |= self.registers[GROUP_WATCHDOG] & (1 << 31 | 1 << 14)
        return not running and self.registers[SUPER_WATCHDOG] >> 31 == 1

    def _has_input(self, connector):
        """The same registers tell of room for output, so only a run of readings is a wait."""
        self.readings += 1
        if connector == self.connector and self.waiting is None and self.readings > 4:
            assert self.watchdogs_are_off
            self.waiting = self.cable.receive()
        return connector == self.connector and self.waiting is not None

    def _read(self, _core, offset, _size, _context):
        address = PERIPHERALS + offset
        if address in (UART_FIFO, USB_FIFO):
            byte, self.waiting = self.waiting, None
            return byte
        if address == UART_STATUS:
            return int(self._has_input("uart"))
        if address == USB_STATE:
            return 2 | 4 * self._has_input("usb")
        timer = {TIMER_UPDATE: 1 << 29, TIMER_HIGH: self.timer >> 32, TIMER_LOW: self.timer % 2**32}
        return timer[address] if address in timer else self.registers[address]

    def _write(self, _core, offset, _size, value, _context):
        address, self.readings = PERIPHERALS + offset, 0
        if address in (UART_FIFO, USB_FIFO):
            if (address == USB_FIFO) == (self.connector == "usb"):
                self.packet += bytes([value])
            if address == UART_FIFO and self.connector == "uart" and value == ord("\n"):
                self._flush()
        elif address == USB_STATE:
            if self.connector == "usb":
                self._flush()
        elif address == TIMER_UPDATE:
            self.timer = self.cycles * (self.registers[CLOCK] % 1024 + 1) * 2 // 5
        elif address == RESET:
            assert value == 1 << 31
            self.stop()
        else:
            assert address in self.registers, hex(address)
            lock, key = LOCKS.get(address, (None, None))
            if lock is None or self.registers[lock] == key:
                self.registers[address] = value

    def _flush(self):
        packet, self.packet = self.packet, b""
        self.cable.send(packet)

    def _trap(self, core, cause, _context):
        """Unicorn's core lacks Espressif's counter registers, and traps on them."""
        address = core.reg_read(riscv_const.UC_RISCV_REG_PC) - 4
        word = int.from_bytes(core.mem_read(address, 4), "little")
        number, source, destination = word >> 20, word >> 15 & 31, word >> 7 & 31
        assert (cause, word & 0x7F) == (ILLEGAL_INSTRUCTION, 0x73), hex(address)
        if self.trap_at_next_reading:
            self.trap_at_next_reading = False
            core.reg_write(riscv_const.UC_RISCV_REG_MCAUSE, 7)
            core.reg_write(riscv_const.UC_RISCV_REG_MEPC, address)
            vectors = core.reg_read(riscv_const.UC_RISCV_REG_MTVEC) & ~0xFF
            core.reg_write(riscv_const.UC_RISCV_REG_PC, vectors)
        elif number == COUNT:
            assert self.counter_setup == {EVENT: 1, MODE: 1}
            core.reg_write(riscv_const.UC_RISCV_REG_X0 + destination, self.cycles % 2**32)
        else:
            assert number in self.counter_setup
            self.counter_setup[number] = core.reg_read(riscv_const.UC_RISCV_REG_X0 + source)
