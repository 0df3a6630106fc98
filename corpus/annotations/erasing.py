"""Bring what the views show of people's work up to date after erasing."""

from corpus.annotations.attached.showing import show_after_erasing
from corpus.annotations.corrections.placing import place_again
from corpus.db.connection import Connection


def place_what_stays(connection: Connection, passages: list[int]) -> None:
    """Work out anew these passages, which stay but may have lost corrections or annotations."""
    place_again(connection, passages)
    show_after_erasing(connection, passages)
