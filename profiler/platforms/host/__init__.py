"""This machine, under callgrind and PAPI."""
