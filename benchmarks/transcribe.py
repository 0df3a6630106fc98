"""Word errors and boundary errors on TIMIT with no text, beside Whisper's own word errors.

EMPHORA_DATA=... python benchmarks/transcribe.py [MODEL]
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

import emphora

DATA = Path(os.environ["EMPHORA_DATA"]) / "timit"


class Noted:
    """A recogniser that keeps what it heard, which is Whisper's own text."""

    def __init__(self, recogniser):
        self.recogniser, self.texts = recogniser, {}

    def __getattr__(self, name):
        return getattr(self.recogniser, name)

    def transcribe(self, audio, language):
        self.texts[audio] = self.recogniser.transcribe(audio, language)
        return self.texts[audio]


def bare(text):
    return re.findall(r"[\w']+", text.lower())


def main(model="openai/whisper-base"):
    whisper = Noted(emphora.load_recogniser(model))
    errors, own, ours, total = [], 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        speech, out = Path(folder, "speech"), Path(folder, "out")
        for audio in DATA.glob("speech/*/*.flac"):
            (speech / audio.parent.name).mkdir(parents=True, exist_ok=True)
            (speech / audio.parent.name / audio.name).symlink_to(audio)
        emphora.align_files(speech, out, to="json", recogniser=whisper)
        for audio, text in whisper.texts.items():
            name = Path(audio.parent.name, audio.stem)
            rows = [line.split() for line in (DATA / f"boundaries/{name}.wrd").read_text().splitlines()]
            said, result = [row[2] for row in rows], out / f"{name}.json"
            words = json.loads(result.read_text())["words"] if result.exists() else []
            timed = [
                (part, word) for word in words if word["status"] != "unspoken" for part in bare(word["word"])
            ]
            edits = Levenshtein.editops(said, [part for part, _ in timed])
            own, ours, total = (
                own + Levenshtein.distance(said, bare(text)),
                ours + len(edits),
                total + len(said),
            )
            for first, other, size in edits.as_matching_blocks():
                for (start, end, _), (_, word) in zip(
                    rows[first:], timed[other : other + size], strict=False
                ):
                    if len(bare(word["word"])) == 1:
                        errors += [word["start_s"] - int(start) / 16000, word["end_s"] - int(end) / 16000]
    print(
        f"{model}: word errors {ours / total:.1%} among timed words, and {own / total:.1%} in Whisper's text"
    )
    print(
        f"mean boundary error {np.abs(errors).mean() * 1000:.1f} ms, on {len(errors) // 2} of {total} words"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
