"""The files that the manual takes its reader to have, made from the demo's two recordings."""

import gzip
import json
import random
import shutil
import tarfile
import zipfile

import av
import soundfile
from tiny_encoder import save_tiny_encoder

from corpus.formats.alignments.textgrid import format_textgrid
from corpus.ingest.demo import RECORDINGS
from training.segmentation.kinds import ENGLISH_ENCODER
from training.tagger.settings import DEFAULT_ENCODER, DEFAULT_VECTORS

AUDIO = sorted(RECORDINGS.glob("*.opus"))
TEXTS = [path.with_suffix(".txt").read_text(encoding="utf-8") for path in AUDIO]
STORY = "\n".join(TEXTS)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def recordings(folder):
    files = {
        "pg158.txt": STORY,
        "pg121.txt": STORY,
        "story.txt": STORY,
        "chapter.txt": "It cost $3.50 in 1905.",
    }
    write(folder, files | {"audiobooks/01.txt": TEXTS[0], "audiobooks/02.txt": TEXTS[1]})
    with zipfile.ZipFile(folder / "northanger_abbey_librivox_64kb_mp3.zip", "w") as download:
        for path, name, chapter in zip(AUDIO, ["01", "02"], ["01", "30"], strict=True):
            samples, rate = soundfile.read(path, dtype="float32")
            soundfile.write(mp3 := folder / f"audiobooks/{name}.mp3", samples, rate)
            download.write(mp3, f"northangerabbey_{chapter}_austen_64kb.mp3")
    soundfile.write(folder / "interview.mp3", samples[: 3 * rate], rate)
    with av.open(folder / "emma.m4b", "w", format="ipod") as book:
        stream = book.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate = rate
        book.mux([*stream.encode(frame), *stream.encode()])


def alignments(folder, db):
    """What other tools would have written of the first recording."""
    words = list(
        db.sql(
            "select word, punctuation, start_s, end_s from words"
            " where passage = '1-the-ferry' and status = 'aligned' order by position"
        )
    )
    intervals = [(start, end, word.lower()) for word, _, start, end in words]

    def said(name):
        """Each meeting has the words in an order of its own, or a model would have seen them all."""
        if not name.startswith("meeting"):
            return words
        shuffled = random.Random(name).sample(words, len(words))
        return [(other[0], *own[1:]) for own, other in zip(words, shuffled, strict=True)]

    def table(*names):
        rows = (f"{name}\tA\t{a}\t{b}\t{word}{mark}\n" for name in names for word, mark, a, b in said(name))
        return "recording\tspeaker\tstart\tend\tword\n" + "".join(rows)

    def ctm(name):
        return "".join(f"{name} 1 {a} {b - a:.3f} {word.lower()}\n" for word, _, a, b in said(name))

    meetings = [f"meeting{number}" for number in range(6)]
    write(
        folder,
        {
            "mfa-output/ferry.TextGrid": format_textgrid({"words": intervals}),
            "by-hand/1-the-ferry.TextGrid": format_textgrid(
                {"words": [(start + 0.01, end + 0.01, word) for start, end, word in intervals]}
            ),
            "talk.TextGrid": format_textgrid({"slova": intervals}),
            "calls.tsv.gz": gzip.compress(table("call").encode()),
            "meetings.tsv": table(*meetings),
            "words.tsv": table("words"),
            "words.ctm": ctm("words"),
            "recognised.ctm": ctm("recognised"),
        }
        | {f"whisper/{name}.ctm": ctm(name) for name in meetings},
    )
    with tarfile.open(folder / "alignments.tar.xz", "w:xz") as archive:
        archive.add(folder / "mfa-output/ferry.TextGrid", "LJ001-0001.TextGrid")


def labelled_text(folder, db):
    sentences = [tokens for (tokens,) in db.sql("select tokens from sentences order by sentence_id")]
    lines = [
        json.dumps({"tokens": each, "keep": [int(len(t) > 3) for t in each]}) + "\n" for each in sentences
    ]
    splits = {"train.jsonl": lines[6:], "dev.jsonl": lines[:3], "test.jsonl": lines[3:6]}
    write(folder, {name: "".join(each) for name, each in splits.items()})
    gaze = (
        f"1,{place},{word},{40 * len(word)}\n"
        for place, word in enumerate(TEXTS[1].replace(",", "").split(), 1)
    )
    write(folder, {"meco.csv": "trialid,ianum,ia,gaze_rt\n" + "".join(gaze).replace('"', "")})


def make_files(folder, db):
    recordings(folder)
    alignments(folder, db)
    labelled_text(folder, db)
    write(folder, {"query.sql": "select word, level from words", "my-list.txt": "the\nof\n"})
    for name in ("Music", "archive"):
        (folder / name).mkdir()
    # A folder with a hub model's name is read in its place, so nothing is downloaded.
    encoder = save_tiny_encoder(folder / DEFAULT_VECTORS, sorted(set(STORY.lower().split())))
    for name in (DEFAULT_ENCODER, ENGLISH_ENCODER):
        shutil.copytree(encoder, folder / name)
