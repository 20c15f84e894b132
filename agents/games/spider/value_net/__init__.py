"""The network that values positions for the search."""
