"""What is kept in files: run folders, game records, and the decks and positions of people."""
