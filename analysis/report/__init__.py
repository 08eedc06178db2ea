"""One offline HTML page about a results folder."""
