"""The same harness on a microcontroller: emulated by QEMU, or on a board at a serial port."""
