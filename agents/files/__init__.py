"""Reading and writing files: text, JSON with a format number, and pictures."""
