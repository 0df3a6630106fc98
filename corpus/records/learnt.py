"""An acoustic model that was learnt from a user's recordings."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

# So many hexadecimal digits of its digest name a recording in a model.
NAME_DIGITS = 16


@dataclass(frozen=True)
class LearntModel:
    """`evidence` holds the sums from which the English model is re-estimated; it has no words or audio.

    They come from `seconds` of trusted words, in the `recordings` whose SHA-256 digests start as given.
    """

    language: str
    seconds: float
    recordings: tuple[str, ...] = field(repr=False)
    evidence: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        described = json.dumps([self.language, self.seconds, self.recordings]).encode()
        return hashlib.sha256(described + self.evidence).hexdigest()

    @property
    def recipe(self) -> dict[str, object]:
        """Return what an alignment run records of the model."""
        digest = hashlib.sha256(" ".join(self.recordings).encode()).hexdigest()
        inputs = {"passages": len(self.recordings), "seconds": self.seconds, "digest": digest}
        return {"model": self.digest, "inputs": inputs}
