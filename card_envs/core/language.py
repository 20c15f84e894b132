"""Text in the two languages that a person can play in."""

from typing import Literal

from .checks import BadInput, plain_text

Language = Literal["en", "zh"]

YES = ("y", "yes", "是", "好", "要")
NO = ("n", "no", "否", "不", "不要")


def say(language: Language, english: str, chinese: str) -> str:
    return chinese if language == "zh" else english


def as_typed(entry: str) -> str:
    """An entry in lower case, with single spaces, and without the stop that ends a sentence."""
    return " ".join(plain_text(entry).lower().split()).rstrip("。.! ")


class IllegalMove(BadInput):
    """A move that cannot be made, with the reason in both languages. `str` gives the English."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english, chinese)

    def __str__(self) -> str:
        return self.reason("en")

    def reason(self, language: Language) -> str:
        return say(language, *self.args)
