"""What the commands for people share: their flags, language, terminal and window."""

import io
import locale
import os
import secrets
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from card_agents.players.catalog.names import read_pairs
from card_envs.core.cards import SUIT_SYMBOLS, SUITS
from card_envs.core.checks import BadInput, check_choice, check_whole, quoted, trusted
from card_envs.core.language import Language
from card_envs.registry import ENTRIES, is_id

from .console import output, plain

if TYPE_CHECKING:
    from card_envs.render.screen import Screen

Lang = Annotated[
    str | None, typer.Option("--lang", metavar="en|zh", help="[default: from the locale]")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The deal's seed. [default: random]")]
Deck = Annotated[
    str | None, typer.Option(metavar="TEXT|FILE", help="The cards to deal, top card first.")
]
Seat = Annotated[int | None, typer.Option(metavar="N", help="From 0. [default: the id's]")]
Save = Annotated[
    str | None, typer.Option(metavar="FILE|DIR/", help="Keep a record, in a new file.")
]
InWindow = Annotated[bool, typer.Option("--window", help="Use a window, not the terminal.")]

_RED_CARDS = r"(?<![0-9A-Za-z])(?:(?:10|[2-9AJQK])[HD♥♦]|RJ)(?![0-9A-Za-z])|大王"
_LONGEST_PACE = 600
_LONGEST_LINE = 1000


def read_language(given: str | None) -> Language:
    if given is None:
        names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
        found = next(filter(None, names), None) or locale.setlocale(locale.LC_CTYPE)
        return "zh" if found.lower().startswith(("zh", "chinese")) else "en"
    code = given.lower().replace("-", "_").partition("_")[0]
    check_choice("--lang", code, ("en", "zh"))
    return "zh" if code == "zh" else "en"


def read_id(given: str) -> str:
    """The first id that begins so, apart from case and punctuation."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    fitting = (each for each in ENTRIES if letters(each).startswith(letters(given) or "-"))
    return given if is_id(given) else next(fitting, given)


def read_seed(given: int | None) -> int:
    return secrets.randbelow(10**9) if given is None else check_whole("--seed", given, 0)


def read_pace(seconds: float) -> float:
    if not 0 <= seconds <= _LONGEST_PACE:
        raise BadInput(f"--pace is from 0 to {_LONGEST_PACE} seconds, not {quoted(seconds)}")
    return seconds


def env_options(pairs: list[str] | None, trust: bool, **flags: Any) -> dict[str, Any]:
    """Those of `--option`, with the ones that have flags of their own."""
    options = read_pairs("--option", pairs)
    for name, value in flags.items():
        if value not in (None, []):
            if name in options:
                raise BadInput(f"give --{name} or --option {name}=…, not both")
            options[name] = value[0] if isinstance(value, list) and len(value) == 1 else value
    if "opponent" in options:
        options["opponent"] = trusted(options["opponent"], trust)
    return options


def tell(text: str, end: str = "\n") -> None:
    has_symbols = SUIT_SYMBOLS.encode(output.encoding, "ignore")
    shown = plain(text if has_symbols else text.translate(str.maketrans(SUIT_SYMBOLS, SUITS)))
    shown.highlight_regex(_RED_CARDS, "red")
    output.print(shown, end=end, soft_wrap=True)


def ask(prompt: str) -> str:
    """Piped input is echoed, so that the output reads as a conversation."""
    tell(prompt, end="")
    line = sys.stdin.readline() if sys.stdin else ""
    if not line:
        tell("")
        raise EOFError
    line = line[:_LONGEST_LINE].strip().lstrip("\ufeff")
    if not sys.stdin.isatty():
        tell(line)
    return line


def forgive_bad_bytes() -> None:
    """Make input in another encoding a wrong entry, not an error."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")


def open_screen(title: str, height: int) -> "Screen":
    from card_envs.render.screen import Screen

    screen = Screen(title, height)
    screen.open()
    if not screen.is_visible() and "SDL_VIDEODRIVER" not in os.environ:
        screen.close()
        raise BadInput("there is no display for a window; leave out --window to use the terminal")
    return screen
