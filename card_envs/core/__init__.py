"""What games are made of: cards, the contract, state records, options and messages."""
