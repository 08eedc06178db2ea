"""A configuration as the settings that a user ships: in C, for OpenSSL, or for an SDK."""

from enum import Enum


class Form(str, Enum):
    C = "c"
    OPENSSL = "openssl"
    SDKCONFIG = "sdkconfig"
    ZEPHYR = "zephyr"
