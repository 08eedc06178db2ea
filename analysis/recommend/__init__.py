"""The cheapest configuration that meets stated needs."""
