"""A microcontroller's core, emulated by QEMU."""
