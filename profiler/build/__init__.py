"""Compiles and links the harness for a target, and keeps what it built in the cache."""
