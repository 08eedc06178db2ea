"""Two results folders of one target, side by side."""
