"""The serial protocol, which emulated cores and boards share."""
