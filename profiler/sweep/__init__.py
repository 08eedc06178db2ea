"""Lays out a run's test cases, has a platform run them, and checks what comes back."""
