"""Keys and certificates: generated ones, and the user's."""
