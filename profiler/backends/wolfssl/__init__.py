"""wolfSSL: its source, configuration and build."""
