"""The jobs that take several steps, without the command line. Nothing here prints or exits."""
