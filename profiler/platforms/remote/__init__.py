"""Our client on this machine, against the user's server."""
