"""Builds a TLS library, runs the engines, and writes a results folder."""
