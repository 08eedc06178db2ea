"""The charts, a module for each subject."""
