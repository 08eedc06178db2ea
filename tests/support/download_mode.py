"""Enough of an ESP32-C3's serial download mode for the real esptool to write its flash."""

import hashlib
import struct
import zlib

END, ESCAPE = b"\xc0", b"\xdb"
SYNC, READ_REGISTER, RUN_STUB, SECURITY_INFO = 0x08, 0x0A, 0x06, 0x14
FLASH_BEGIN, FLASH_DATA, FLASH_MD5 = 0x10, 0x11, 0x13
SPI_ANSWER, FLASH_ID = 0x60002058, 0x164020


class DownloadMode:
    def __init__(self, flash, send):
        self.flash, self.send = flash, send
        self.packet, self.is_inside = b"", False
        self.runs_stub, self.offset, self.inflater = False, 0, None

    def take(self, byte):
        """Returns False for a byte that is no part of a packet."""
        if byte != END[0]:
            self.packet += bytes([byte])
            return self.is_inside
        if self.is_inside:
            packet = self.packet.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", ESCAPE)
            self._obey(packet[1], packet[8:])
        self.packet, self.is_inside = b"", not self.is_inside
        return True

    def _obey(self, command, data):
        value, body = 0, b""
        if command == SYNC:
            value = 0x20120707
        elif command == READ_REGISTER and data == struct.pack("<I", SPI_ANSWER):
            value = FLASH_ID
        elif command == SECURITY_INFO:
            body = bytes(12) + struct.pack("<II", 5, 3)
        elif command == FLASH_BEGIN:
            self.offset, self.inflater = struct.unpack_from("<I", data, 12)[0], zlib.decompressobj()
        elif command == FLASH_DATA:
            block = self.inflater.decompress(data[16:])
            self.flash[self.offset : self.offset + len(block)] = block
            self.offset += len(block)
        elif command == FLASH_MD5:
            start, size = struct.unpack_from("<II", data)
            body = hashlib.md5(self.flash[start : start + size]).digest()
        body += bytes(2 if self.runs_stub else 4)
        for _ in range(8 if command == SYNC else 1):
            self._reply(struct.pack("<BBHI", 1, command, len(body), value) + body)
        if command == RUN_STUB:
            self.runs_stub = True
            self._reply(b"OHAI")

    def _reply(self, packet):
        self.send(END + packet.replace(ESCAPE, b"\xdb\xdd").replace(END, b"\xdb\xdc") + END)
