"""Games that people play and watch, in a terminal or a window.

A game's `Kit` may bring its own `Dialogue` for the terminal, and `Controls` for the window.
"""
