"""The views of `table`, `explain`, `tree` and `tune`."""
