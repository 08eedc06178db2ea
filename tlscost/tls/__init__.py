"""What TLS offers: suites, groups, protocols, security levels and single algorithms."""
