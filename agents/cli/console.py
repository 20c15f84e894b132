"""Where the commands write."""

import os
import re
import shlex

from rich.console import Console

from card_agents.kit.tables import plain as plain

output = Console(highlight=False, markup=False, emoji=False)
errors = Console(highlight=False, markup=False, emoji=False, stderr=True)


def say(text: str) -> None:
    output.print(plain(text), soft_wrap=True)


def for_a_shell(word: str) -> str:
    """In double quotes, which cmd.exe strips too, unless a POSIX shell would act inside them."""
    if shlex.quote(word) == word or (os.name != "nt" and re.search(r'["$`!\\]', word)):
        return shlex.quote(word)
    return '"' + word.replace('"', r"\"") + '"'
