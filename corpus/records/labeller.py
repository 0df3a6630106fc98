"""What the corpus needs of a trained text model. `cli.py` supplies the loader."""

from typing import Any, Protocol


class Labeller(Protocol):
    @property
    def task(self) -> str:
        """`emphasis`, where 1 marks an emphatic word, or `compression`, where 1 keeps a token."""

    def label_text(self, text: str) -> list[dict[str, Any]]:
        """The `tokens` and `labels` of each sentence."""
