"""What a language model is told, and how its answers are read."""
