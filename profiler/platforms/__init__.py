"""Where test cases run: this machine, QEMU, a board, or against a remote server."""
