"""The user's own certificates, and their own server."""
