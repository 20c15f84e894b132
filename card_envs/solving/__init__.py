"""Search and solving for any game: playouts, IS-MCTS, the game tree and its sequence form."""
