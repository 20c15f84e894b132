"""Training runs: their plans, their methods and the loop that drives them."""
