"""Train and load boundary models of every kind. A heavy library is imported when a model needs it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError, UsageError
from corpus.ingest.imports.words import spoken_with_places
from corpus.prosody.features import MEASURES_VERSION
from corpus.records.rows import Rows
from corpus.records.timed import ImportedWord
from corpus.support.extras import require
from corpus.support.hashing import digest
from corpus.text.forms import base_language
from corpus.text.sentences import STOPS
from training.data.origins import open_origins
from training.data.seen import Seen, is_own_train, load_seen, log
from training.data.sources import Listed, Source, check_split, run_parameters
from training.folders import check_free, check_whole, checkpoint_beside, read_about, writing_model
from training.segmentation.features import columns_needing
from training.segmentation.held_out import account, seen_in, without_seen
from training.segmentation.kinds import DEFAULT_KIND, HMMS, KINDS, NEURAL, PROSODY_ONLY
from training.segmentation.scores import BoundaryScore, score
from training.segmentation.streams import Stream, bare, dataset_streams, streams_of

if TYPE_CHECKING:
    from training.segmentation.predict import Segmented

_RICHER = ("phones", "audio")
_SPEAKERLESS_WORDS = 15_000


class Scorer(Protocol):
    @property
    def threshold(self) -> float: ...

    def posteriors(self, streams: Sequence[Stream]) -> list[NDArray[np.float64]]: ...

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Segmenter:
    """A saved boundary model. `about` is its model.json; the weights are read when they are first needed."""

    folder: Path
    about: dict[str, Any]
    device: str | None = None

    @cached_property
    def identity(self) -> dict[str, str]:
        files = sorted(path for path in self._files() if path.name != "model.json")
        content = hashlib.sha256(b"".join(map(digest, files))).hexdigest()
        return {"model": self.about["model"], "sha256": content, "measures": str(MEASURES_VERSION)}

    @property
    def language(self) -> str:
        return str(self.about.get("language") or "en")

    @property
    def english(self) -> bool:
        return base_language(self.language) == "en"

    @property
    def listens(self) -> bool:
        """Whether it has learnt anything that needs the audio."""
        return bool(self.about.get("uses", _RICHER))

    @property
    def threshold(self) -> float:
        return self._scorer().threshold

    def posteriors(self, streams: Sequence[Stream]) -> list[NDArray[np.float64]]:
        """For each word, the chance that a sentence ends after it."""
        return self._scorer().posteriors(streams)

    def evaluate(self, source: Source, split: str, db: str | Path | None = None) -> Rows:
        """Score the words of a split that are new to the model."""
        check_split(source, split)
        streams = whole = labelled_streams(self._without_own_cuts(source, split), split)
        if not is_own_train(self.about, source, split):
            streams = self.new_words(whole, self.seen(source, db), split)
            if note := account(whole, streams, split, source):
                log.warning(note)
        scored = [stream for stream in streams if stream.scored.any()]
        return self.score_rows(split, _score(self._scorer(), scored)._asdict())

    def seen(self, source: Source, db: str | Path | None = None) -> Seen:
        """Return the model's fingerprints. For one that has none, look for its datasets and make them."""
        if seen := load_seen(self.folder, self.about):
            return seen
        with open_origins(self.about, source, db) as (main, aux):
            if main is None:
                return seen_in(labelled_streams(aux, "train") if aux else [], [])
            others = _auxiliary(main, aux, (), self.language, lambda _: None)
            return seen_in([*labelled_streams(main, "train"), *others], labelled_streams(main, "dev"))

    def new_words(self, streams: Sequence[Stream], seen: Seen, split: str) -> list[Stream]:
        """Return the streams with whatever this model has seen unscored."""
        return without_seen(streams, seen.barred_from(split), self.about["model"] not in PROSODY_ONLY)

    def score_rows(self, split: str, scores: Mapping[str, float]) -> Rows:
        percent = (round(100 * scores[name], 2) for name in BoundaryScore._fields)
        return Rows(("model", "split", "P", "R", "F"), [(self.about["model"], split, *percent)])

    def predict(
        self,
        path: str | Path,
        *,
        audio: str | Path | None = None,
        recording: str | None = None,
        tiers: Sequence[str] = (),
    ) -> "list[Segmented]":
        """The sentences of an audio file, or of each recording in a file of timed words."""
        from training.segmentation.predict import read_input, segment

        sound = None if audio is None else Path(audio).expanduser()
        return list(segment(self, read_input(self, Path(path).expanduser(), sound, recording, tiers)))

    def sentence_ends(self, words: Sequence[ImportedWord], audio: Path | None = None) -> list[int]:
        """Where `import` cuts: at the `labels`, and where a sentence is left hanging."""
        from training.segmentation.predict import with_breaks

        return with_breaks(words, self.labels(words, audio), self.english)

    def labels(self, words: Sequence[ImportedWord], audio: Path | None = None) -> list[int]:
        """For each entry of a recording, in the order given, 1 if a sentence ends with it."""
        spoken, places = spoken_with_places(words, self.english)
        # An entry may hold several words, which share its times, as they do when they are imported.
        parts = [
            (place, word._replace(label=bare(part), phones=() if " " in word.label else word.phones))
            for place, word in zip(places, spoken, strict=True)
            for part in word.label.split()
            if bare(part)
        ]
        plain = [word for _, word in parts]
        audio = audio if self.listens else None
        if audio and self.english and not any(word.phones for word in plain):
            from corpus.align.phones import with_phones

            plain = with_phones(plain, audio)
        streams = streams_of("", plain, audio=audio)
        ends = [0] * len(words)
        for stream, chances in zip(streams, self.posteriors(streams), strict=True):
            for part, chance in zip(stream.places, chances, strict=True):
                ends[parts[part][0]] = int(chance >= self.threshold)
            ends[parts[stream.places[-1]][0]] = 1
        return ends

    def _without_own_cuts(self, source: Source, split: str) -> Source:
        """Leave out the passages whose sentences this very model made, in `import --segmenter`."""
        cutters = (each.get("sentences") for each in run_parameters(source, "alignment"))
        if not any(
            isinstance(each, dict) and each.get("sha256") == self.identity["sha256"] for each in cutters
        ):
            return source
        passages = list(source.examples(split))
        # `import` asks a model only where there is no punctuation.
        kept = [each for each in passages if not STOPS.isdisjoint(each["text"])]
        if not kept:
            raise EmphoraError(
                f"nothing is left to score in the {split} split of {source}: this model cut its sentences\n"
                "Use a dataset of passages that have punctuation."
            )
        if cut := len(passages) - len(kept):
            log.warning("Left %d passage(s) out of the score, because this model cut their sentences.", cut)
        return Listed(str(source), source.hash, source.task, {split: kept}, source.holds)

    def _files(self) -> list[Path]:
        tops = [self.folder / name for name in self.about["files"]]
        return [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]

    def _scorer(self) -> Scorer:
        return _read(self.folder, self.about["model"], self.device, self.identity["sha256"])


@lru_cache(maxsize=1)
def _read(folder: Path, kind: str, device: str | None, _content: str) -> Scorer:
    """Kept by the process, since a worker is sent a new copy of the `Segmenter` with each job."""
    if kind in HMMS:
        from training.segmentation.hmm import model as hmm

        return hmm.load(folder)
    from training.segmentation.learned import blend

    return blend.load(folder, device)


def load(folder: str | Path, device: str | None = None) -> Segmenter:
    folder = Path(folder).expanduser()
    about = read_about(folder)
    if about["task"] != "boundaries" or about["model"] not in KINDS:
        raise EmphoraError(f"{folder} is no boundary model; give one that `emphora train boundaries` wrote")
    check_whole(folder, about)
    require("train")
    return Segmenter(folder.resolve(), about, device)


def train(
    source: Source,
    out: Path,
    *,
    model: str | None = None,
    epochs: int | None = None,
    seed: int = 1,
    encoder: str | None = None,
    aux: Source | None = None,
    texts: Sequence[Path] = (),
    tagger: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
    report: Callable[[str], None] | None = None,
) -> Segmenter:
    """Learn from train, choose weights and the threshold on dev, and save to `out`."""
    kind = (model or DEFAULT_KIND).lower()
    _check_options(kind, seed, encoder=encoder, tagger=tagger, aux=aux, text=texts)
    check_free(out, overwrite)
    require("train")
    streams = {split: labelled_streams(source, split) for split in ("train", "dev")}
    report = report or (lambda _: None)
    if unpunctuated := [
        each["passage"] for each in source.examples("train") if STOPS.isdisjoint(each["text"])
    ]:
        report(
            f"{len(unpunctuated)} passage(s) have no punctuation, such as {unpunctuated[0]}. "
            "If `import` cut them at pauses, the model learns only that rule from them."
        )
    language = next(source.examples("train"))["language"]
    others = _auxiliary(source, aux, texts, language, log.warning)
    seen = seen_in([*streams["train"], *others], streams["dev"])
    dev = without_seen(streams["dev"], seen.barred_from("dev"), kind not in PROSODY_ONLY)
    if note := account(streams["dev"], dev, "dev", source):
        log.warning(note)
    streams["dev"] = dev
    used = {
        role: {"name": str(each), "hash": each.hash}
        for role, each in (("main", source), ("aux", aux))
        if each
    }
    about = {"task": "boundaries", "model": kind, "language": language, "seed": seed, "datasets": used}
    about["texts"] = {digest(path).hex(): path.name for path in texts}
    about["uses"] = [] if kind in ("text", "pause") else _found_in(streams["train"])
    scorer: Scorer
    checkpoint = None
    if kind in HMMS:
        from training.segmentation.hmm import model as hmm

        text, prosody = HMMS[kind]
        scorer = hmm.fit(**streams, text=text, prosody=prosody, aux=others, tagger=tagger, seed=seed)
        found = _score(scorer, streams["dev"])
    else:
        from training.segmentation.learned import blend

        network = None
        streams["train"] += _speakerless(streams["train"])
        if kind in NEURAL:
            from training.segmentation.learned import neural

            settings = neural.settings_for(kind, streams["train"], language, epochs, encoder, seed)
            about["fingerprint"] = neural.fingerprint(about, settings)
            checkpoint = checkpoint_beside(out, str(about["fingerprint"]))
            network = neural.fit(
                streams["train"], streams["dev"], others, settings, checkpoint, device, report
            )
        scorer, found = blend.fit(streams["train"], streams["dev"], network, seed, report)
    with writing_model(out, about | {"dev": found._asdict()}, overwrite) as draft:
        scorer.save(draft)
        seen.save(draft)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return load(out, device)


def labelled_streams(source: Source, split: str) -> list[Stream]:
    if source.holds != "passages":
        raise EmphoraError(f"{source} holds no whole passages; create a dataset with --of passages")
    streams = dataset_streams(source.examples(split))
    if len({label for stream in streams for label in stream.labels[stream.scored]}) < 2:
        raise EmphoraError(
            f"{source} has no sentences of two words or more in {split}; "
            "create it from more recordings, with a share for each split"
        )
    return streams


def _check_options(kind: str, seed: int, **given: object) -> None:
    if kind not in KINDS:
        raise UsageError(f"there is no boundary model {kind!r}; choose one of {', '.join(KINDS)}")
    if not 0 <= seed < 2**31:
        raise UsageError(f"the seed must be from 0 to {2**31 - 1}, not {seed}")
    reading = ("hmm", "text")
    takers = {
        "encoder": ("transformer",),
        "tagger": reading,
        "aux": NEURAL + reading,
        "text": NEURAL + reading,
    }
    for option, kinds in takers.items():
        if given[option] and kind not in kinds:
            raise UsageError(f"--{option} is only for --model {' or '.join(kinds)}")


def _auxiliary(
    source: Source, aux: Source | None, texts: Sequence[Path], language: str, report: Callable[[str], None]
) -> list[Stream]:
    """Read the auxiliary text, less whatever is also in dev or test."""
    if aux is None and not texts:
        return []
    from training.segmentation.auxiliary import read_streams, without_overlap

    streams = read_streams(texts, language) + ([] if aux is None else labelled_streams(aux, "train"))
    held_out = [*dataset_streams(source.examples("dev")), *dataset_streams(source.examples("test"))]
    kept = without_overlap(streams, held_out)
    total, left = sum(map(len, streams)), sum(map(len, kept))
    if left < total:
        report(
            f"Left {total - left:,} of {total:,} words out of the auxiliary text, "
            f"because their sentences are in dev or test of {source}."
        )
    return kept


def _speakerless(streams: Sequence[Stream]) -> list[Stream]:
    """Some conversations again as a recogniser gives them, or the model would lean on changes of speaker."""
    from training.segmentation.auxiliary import without_speakers

    recordings = (list(own) for _, own in groupby(streams, lambda stream: stream.name))
    copies: list[Stream] = []
    for own in recordings:
        if len(own) > 1 and sum(map(len, copies)) < _SPEAKERLESS_WORDS:
            copies += without_speakers(own)
    return copies


def _found_in(streams: Sequence[Stream]) -> list[str]:
    return [
        need
        for need in _RICHER
        if any(np.isfinite(s.features[:, columns_needing([need])]).any() for s in streams)
    ]


def _score(scorer: Scorer, streams: Sequence[Stream]) -> BoundaryScore:
    scored = np.concatenate([stream.scored for stream in streams])
    decided = np.concatenate(scorer.posteriors(streams)) >= scorer.threshold
    return score(np.concatenate([stream.labels for stream in streams])[scored], decided[scored])
