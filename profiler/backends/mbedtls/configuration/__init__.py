"""From what the user asks of a build to the one header that mbedTLS is compiled with."""
