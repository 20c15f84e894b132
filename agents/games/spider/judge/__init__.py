"""The network that gives a second opinion on the best goals of a search."""
