"""What games are made of: cards, the contract, the state, scenes, options and messages."""
