"""What the thesis's data logger is taken to have been. docs/studies/data-logger.md says why.

These were fixed before any HTTPS time of its Table 6-1 was read, and are not to be tuned to one.
"""

# Its line, "MT, one=1 two=0", is not valid as printed.
POINT = "MT one=1,two=0"
DATABASE = "logger"
REQUEST = (
    f"POST /write?db={DATABASE} HTTP/1.1\r\n"
    "Host: localhost\r\n"
    "User-Agent: esp-idf/1.0 esp32\r\n"
    "Connection: close\r\n"
    f"Content-Length: {len(POINT)}\r\n"
    "\r\n"
    f"{POINT}"
).encode()

# The first in the client's list that serves an RSA key. The server followed the client's order.
SUITE = "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
# InfluxData built its releases of that time with Go 1.13 or older, which takes its own first curve.
GROUP = "secp256r1"
# From Go 1.14, a server takes the client's first. The thesis does not say which it had.
OTHER_GROUP = "secp521r1"

# ESP-IDF 3.3 has mbedTLS 2.16.2, for which 2.28 stands in with the same window for curves.
BUILD = ("--library", "2.28", "--opt", "Og", "--define", "MBEDTLS_ECP_WINDOW_SIZE=6")

# A plain POST takes two round trips, so this is half the mean of the table's HTTP times.
ROUND_TRIP = "13.3ms"
RATE = "10Mbit/s"
