"""mbedTLS 2.7 to 3.6."""
