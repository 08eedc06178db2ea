"""Latency, energy, traffic and battery life on a named device. See docs/reference/prediction.md."""
