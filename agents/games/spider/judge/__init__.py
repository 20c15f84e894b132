"""The judge: a slower, more accurate network that reranks the best goals of a search."""
