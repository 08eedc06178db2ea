"""Device profiles: what turns counted instructions into a named chip's time and current."""
