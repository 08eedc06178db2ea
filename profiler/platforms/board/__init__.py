"""A board at a serial port."""
