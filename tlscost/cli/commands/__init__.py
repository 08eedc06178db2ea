"""One module for each command. Each reads its flags, calls what does the work, and prints."""
