"""WAV files beside a dataset's TextGrids, where Praat would not play the recordings at the grids' times."""

import shutil
from pathlib import Path

from corpus.audio.praat import SUFFIXES_READ_ALIKE, praat_reads_alike, write_wav
from corpus.datasets.parts import find_recording
from corpus.datasets.version import Version
from corpus.db.datasets import read_sources
from corpus.errors import EmphoraError
from corpus.records.examples import SPLITS


def add_wavs(dataset: Version, folder: Path) -> tuple[list[str], list[str]]:
    """Write the WAV files. Return notes for the dataset's card, and notes on recordings that are missing."""
    written, missing = 0, []
    for source in read_sources(dataset.connection, dataset.id).values():
        grids = (folder / split / f"{source.key}.TextGrid" for split in SPLITS)
        wavs = [grid.with_suffix(".wav") for grid in grids if grid.exists()]
        try:
            audio = find_recording(source, dataset) if wavs else None
        except EmphoraError as error:
            if Path(source.audio or "").suffix.lower() not in SUFFIXES_READ_ALIKE:
                missing.append(str(error))
            continue
        if audio and not praat_reads_alike(audio.path):
            write_wav(audio.path, wavs[0], source.duration_s)
            for other in wavs[1:]:
                shutil.copyfile(wavs[0], other)
            written += len(wavs)
    card = (
        f"{written:,} TextGrid(s) have a WAV file beside them. Open that in Praat, which plays an MP3 at "
        "other times than the grid's, and cannot open some formats."
    )
    lacking = [f"{len(missing):,} passage(s) have no WAV file for Praat: {first}." for first in missing[:1]]
    return [card] if written else [], lacking
