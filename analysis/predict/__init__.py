"""Latency, energy, traffic and battery life on a named device. docs/predict.md has the model."""
