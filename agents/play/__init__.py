"""Games that people play and watch, in a terminal or a window, and their records.

A game joins in with two files in its folder of agents: `dialogue.py` for the terminal and
`controls.py` for the window, each with a subclass of the class in the file of that name here.
"""
