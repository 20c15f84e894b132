"""Where the commands write."""

import os
import re
import shlex

from rich.console import Console
from rich.text import Text

output = Console(highlight=False, markup=False, emoji=False)
errors = Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: object) -> Text:
    """Text that may hold a user's, with no markup and no control character left to act."""
    return Text("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text)))


def for_a_shell(word: str) -> str:
    """In double quotes, which cmd.exe strips too, unless a POSIX shell would act inside them."""
    if shlex.quote(word) == word or (os.name != "nt" and re.search(r'["$`!\\]', word)):
        return shlex.quote(word)
    return '"' + word.replace('"', r"\"") + '"'
