import re
import zlib

KEY = "sk-a-secret-of-the-tests"


def moves_in(prompt):
    return re.findall(r"\[(.*?)\]", prompt.splitlines()[-1])


def first_move(messages):
    return f"I'll play {moves_in(messages[0]['content'])[0]}."


def some_move(messages):
    """It depends on the whole prompt, and on nothing else."""
    moves = moves_in(prompt := messages[0]["content"])
    return f"Hmm.\n[{moves[zlib.crc32(prompt.encode()) % len(moves)]}]"
