"""Training runs: their recipes, their methods and the loop that drives them."""
