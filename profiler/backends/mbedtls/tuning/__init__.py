"""What `tune` may change in mbedTLS, and the files that it writes."""
