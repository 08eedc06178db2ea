"""Turns what was measured elsewhere into a results folder."""
