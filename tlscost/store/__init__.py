"""The results folder, which is all that passes from the profiler to the analysis."""
