"""The search for the fastest build of one connection that fits a memory budget."""
