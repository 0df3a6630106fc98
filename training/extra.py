"""The check that every way into training makes first."""

from corpus.extras import require


def require_train() -> None:
    require("train")
