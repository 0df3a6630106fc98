"""Words with their emphasis shown. Marks carry the meaning; colour, on a terminal, only adds to it."""

import sys
from functools import cache
from typing import TYPE_CHECKING

from corpus.commands.render import printable

if TYPE_CHECKING:
    from rich.console import Console


def styled(text: str, style: str) -> str:
    """Users' text goes through here as text: it is never parsed as markup."""
    if not sys.stdout.isatty() or _console().no_color or _console().color_system is None:
        return printable(text)
    return _console().get_style(style).render(printable(text))


def marked(word: str, status: str, emphatic: bool | None, corrected: bool = False) -> tuple[str, str]:
    """A word's text and style."""
    if corrected:
        text, style = marked(word, status, emphatic)
        return f"{text}^", style
    if status == "unspoken":
        return f"~{word}~", "dim"
    if status == "doubtful":
        return word, "italic"
    return (f"*{word}*", "bold red") if emphatic else (word, "none")


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console()
