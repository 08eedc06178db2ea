"""A results folder in memory, and the frames that every analysis starts from."""
