"""The cross-processor model of Venugopalan et al. (CASES 2003)."""
