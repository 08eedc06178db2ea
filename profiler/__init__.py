"""Gets and builds mbedTLS, runs the engines, and writes a results folder."""
