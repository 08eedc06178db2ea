"""The TLS libraries that tlscost can measure."""
