"""Find the datasets of a model that has no fingerprints, by the hashes that its model.json records."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import corpus
from corpus.errors import EmphoraError
from training.data.seen import log
from training.data.sources import ExportedSource, Source


@contextmanager
def open_origins(
    about: Mapping[str, Any], source: Source, db: str | Path | None
) -> Iterator[tuple[Source | None, Source | None]]:
    """Yield the model's main and auxiliary dataset, where that is `source` or is in the corpus."""
    wanted = {role: each["hash"] for role, each in about["datasets"].items()}
    found = {role: source for role, digest in wanted.items() if digest == source.hash}
    # Scoring an export starts no server unless a corpus was named.
    has_corpus = not isinstance(source, ExportedSource) or db or os.environ.get("EMPHORA_DB")
    with ExitStack() as closing:
        if len(found) < len(wanted) and has_corpus:
            with suppress(EmphoraError):  # the warning below names what could not be found
                opened = closing.enter_context(corpus.open(db))
                names = {row["hash"]: f"{row['name']}@{row['version']}" for row in opened.datasets().dicts()}
                found |= {role: opened.dataset(names[h]) for role, h in wanted.items() if h in names}
        missing = [about["datasets"][role]["name"] for role in wanted if role not in found]
        missing += about.get("texts", {}).values()
        if missing or not wanted:
            log.warning(
                "This model was saved without fingerprints, and what it learnt from is not at hand (%s). "
                "If %s shares text with that, these scores are too high; training it again settles this.",
                ", ".join(missing) or "files of text",
                source,
            )
        yield found.get("main"), found.get("aux")
