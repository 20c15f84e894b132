"""Text in the two languages that a person can play in."""

from typing import Literal

Language = Literal["en", "zh"]


def say(language: Language, english: str, chinese: str) -> str:
    return chinese if language == "zh" else english


class IllegalMove(ValueError):
    """A move that cannot be made, with the reason in both languages. `str` gives the English."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english, chinese)

    def __str__(self) -> str:
        return self.reason("en")

    def reason(self, language: Language) -> str:
        return say(language, *self.args)
