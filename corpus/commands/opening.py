"""Open a corpus in order to ingest."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import corpus
from corpus.api import Corpus
from corpus.database import folder_to_create
from corpus.ingest.aligning import warm_up

FIRST_RUN = "A new installation also compiles the aligner, once, in about ten seconds."


def open_for_ingest(db: str | Path | None, paths: list[Path], notify: Callable[[str], None]) -> Corpus:
    """Creating a corpus takes a second or two, in which the aligner can be loaded."""
    folder = folder_to_create(db)
    if folder is None or not all(map(os.path.exists, paths)):
        return corpus.open(db)
    with ThreadPoolExecutor(1) as thread:
        opening = thread.submit(corpus.open, db)
        import_module("corpus.align.recording")
        # The first warm-up compiles for many seconds, which a folder that was refused should not wait for.
        if not opening.done():
            notify(f"Creating a corpus in {folder}. {FIRST_RUN}")
            warm_up()
        return opening.result()
