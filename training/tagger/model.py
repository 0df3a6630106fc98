"""A trained tagger with its record: label text of any length, score a split, save and load."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from corpus.errors import EmphoraError, says_disk_full
from corpus.records.examples import Example
from training.data.batches import TaggerSentence, chunks, sentences
from training.data.folders import check_whole, read_about, writing_model
from training.data.relabelled import Grades
from training.data.seen import Seen, load_seen
from training.data.sources import Source
from training.tagger.devices import choose_device, mixed_precision, working_on
from training.tagger.lstm import LstmEncoder
from training.tagger.network import Tagger
from training.tagger.scores import score, two_way
from training.tagger.settings import Settings

WEIGHTS = "weights.safetensors"
_POOL = 2048  # sentences that are sorted by length together
_BATCH_TOKENS = 2048

# A sentence's true labels, and its probabilities by token and class.
Guess = tuple[list[int], NDArray[np.float32]]


@dataclass
class Model:
    """`about` is what model.json holds beside the settings: the task, the datasets' hashes, the scores."""

    tagger: Tagger
    settings: Settings
    about: dict[str, Any] = field(default_factory=dict)
    seen: Seen | None = None

    @property
    def task(self) -> str:
        return str(self.about["task"])

    def probabilities(self, examples: Iterable[Example], fast: bool = False) -> Iterator[NDArray[np.float32]]:
        """Yield each example's probabilities by token and class. `fast` allows two-digit mixed precision."""
        given = (TaggerSentence(each["tokens"], [], each.get("features")) for each in examples)
        for pool in chunks(given, _POOL):
            yield from self._probabilities(pool, fast)

    @property
    def threshold(self) -> float:
        """The chance from which a token is labelled 1."""
        return float(self.about.get("threshold", 0.5))

    @property
    def grades(self) -> Grades | None:
        return Grades(*self.about["grades"]) if self.about.get("grades") else None

    def chances(self, probabilities: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return each token's chance of the label 1, from its probabilities by class."""
        first = self.grades.emphatic_from if self.grades else 1
        chances: NDArray[np.float64] = probabilities[:, first:].sum(1, np.float64)
        return chances

    def score(self, source: Source, split: str, fast: bool = False) -> dict[str, float]:
        """Score every sentence that is given. `training.evaluate` first leaves out those that were seen."""
        return self.score_guesses(self.guesses(source, split, fast))

    def guesses(self, source: Source, split: str, fast: bool = False) -> Iterator[Guess]:
        for pool in chunks(sentences(source.examples(split), self.task, self.settings.max_words), _POOL):
            yield from zip((each.labels for each in pool), self._probabilities(pool, fast), strict=True)

    def score_guesses(self, guesses: Iterable[Guess]) -> dict[str, float]:
        if self.task == "boundaries":  # its further classes are other marks, and no grades
            return score((labels, found.argmax(1).tolist()) for labels, found in guesses)
        return score(
            (two_way(labels), (self.chances(found) >= self.threshold).astype(int).tolist())
            for labels, found in guesses
        )

    def save(self, folder: Path, overwrite: bool = False) -> None:
        shape = {"classes": self.tagger.classes, "features": self.tagger.features}
        built = {"model": self.settings.model, "settings": self.settings.recorded()}
        about = self.about | built | {"cloze": self.settings.cloze, **shape}
        with writing_model(folder, about, overwrite) as draft:
            self.tagger.encoder.save(draft)
            save_tensors(self.tagger.state_dict(), draft / WEIGHTS)
            if self.seen:
                self.seen.save(draft)

    def _probabilities(self, pool: Sequence[TaggerSentence], fast: bool) -> list[NDArray[np.float32]]:
        """Run the sentences in batches. Very long ones are read in overlapping windows."""
        size = min(2 * self.settings.max_words, getattr(self.tagger.encoder, "longest", 1 << 30))
        results = [np.empty((len(each.tokens), self.tagger.classes["main"]), np.float32) for each in pool]
        windows = [
            (number, *window)
            for number, each in enumerate(pool)
            for window in _windows(len(each.tokens), size, min(size, self.settings.max_words))
        ]
        windows.sort(key=lambda window: window[1].start - window[1].stop)
        rest = iter(windows)
        self.tagger.eval()
        device = self.tagger.device
        with working_on(device), torch.no_grad(), mixed_precision(device) if fast else nullcontext():
            for longest in rest:
                batch = [longest, *islice(rest, _BATCH_TOKENS // (longest[1].stop - longest[1].start))]
                found = self.tagger([_part(pool[number], read) for number, read, _ in batch])
                for (number, read, kept), rows in zip(batch, found.softmax(2).cpu().numpy(), strict=True):
                    results[number][kept] = rows[kept.start - read.start : kept.stop - read.start]
        return results


def load(folder: str | Path, device: str | None = None) -> Model:
    folder = Path(folder).expanduser()
    about, place = read_about(folder), choose_device(device)
    check_whole(folder, about)
    try:
        settings = Settings(**about["settings"], cloze=bool(about.get("cloze")))
        with working_on(place):  # so that a lack of memory is not taken for damage
            if settings.model == "transformer":
                from training.tagger.cloze import ClozeEncoder
                from training.tagger.transformer import TransformerEncoder

                kind = ClozeEncoder if settings.cloze else TransformerEncoder
                tagger = Tagger(kind.saved(settings, folder), about["classes"], about["features"])
            else:
                tagger = Tagger(LstmEncoder.saved(settings, folder), about["classes"], about["features"])
            tagger.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError, ValueError, LookupError, TypeError):
        raise EmphoraError(f"the model in {folder} is damaged; copy it again, or train it again") from None
    with working_on(place):
        return Model(tagger.to(place), settings, about, load_seen(folder, about))


def save_tensors(
    tensors: dict[str, torch.Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    # cuDNN keeps an LSTM's weights as views of one buffer, which safetensors refuses.
    try:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path, metadata)
    except SafetensorError as error:
        if says_disk_full(str(error)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from None
        raise EmphoraError(f"{path} cannot be written ({error})") from None
    path.chmod(path.parent.stat().st_mode & 0o666)  # it is made private, unlike the files beside it


def _windows(length: int, longest: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Yield the windows of a long sentence: the tokens to read, and those whose labels are kept."""
    if length <= longest:
        yield from [(slice(0, length),) * 2] if length else ()
        return
    margin = size // 5
    for start in range(0, length, size - 2 * margin):
        first = min(max(start - margin, 0), length - size)
        yield slice(first, first + size), slice(start, min(start + size - 2 * margin, length))


def _part(sentence: TaggerSentence, span: slice) -> TaggerSentence:
    return TaggerSentence(
        sentence.tokens[span], [], None if sentence.features is None else sentence.features[span]
    )
