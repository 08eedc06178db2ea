"""Measures single algorithms, on the host and on the device targets."""
