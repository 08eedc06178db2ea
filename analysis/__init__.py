"""Reads a results folder into pandas frames. It never measures."""
