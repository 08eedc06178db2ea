"""How well the host's figures predict a device's."""
