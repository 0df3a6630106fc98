"""How far from a clicked word the sound starts in a long MP3: the explorer, and Chromium's own seeking.

    EMPHORA_DATA=... python benchmarks/playback.py DB [--minutes 60] [--words 10]

Audiobook chapters are joined into one MP3 with a variable bit rate, which is ingested. What the browser
then plays is recorded, and found in the decoded file by correlation.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from browsing import HEARD_RATE, TAP, at, fall_silent, hear, launch, place_of, serving

import corpus
from corpus.audio.clips import read_spans
from corpus.audio.decode import read_blocks
from corpus.records.timing import Span

RATE = 22050
HEARD_S = 0.8
REACH_S = 30

PLAIN = """<audio></audio><input type="file" hidden><script>
const context = new AudioContext({ sampleRate: 48000 }), audio = document.querySelector("audio");
context.createMediaElementSource(audio).connect(context.destination);
onclick = async () => {
  await context.resume();
  audio.currentTime = window.wanted;
  audio.onseeked = () => audio.play();
};
onchange = ({ target }) => (audio.src = URL.createObjectURL(target.files[0]));
onkeydown = () => audio.pause();
</script>"""


def join_chapters(folder, minutes):
    texts = []
    options = {"bitrate_mode": "VARIABLE", "compression_level": 0.6}
    with soundfile.SoundFile(folder / "long.mp3", "w", RATE, 1, **options) as joined:
        for chapter in sorted(Path(os.environ["EMPHORA_DATA"], "audiobooks").glob("*/*.mp3")):
            if joined.frames < minutes * 60 * RATE:
                texts.append(chapter.with_suffix(".txt").read_text(encoding="utf-8"))
                for block in read_blocks(chapter, RATE):
                    joined.write(block)
    (folder / "long.txt").write_text("\n\n".join(texts), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--words", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, corpus.open(arguments.db) as db:
        folder = Path(name)
        join_chapters(folder, arguments.minutes)
        db.ingest(folder, title="Playback benchmark")
        spoken = db.sql(
            "select passage_id, position, start_s from words "
            "where book = 'Playback benchmark' and status = 'aligned' order by position"
        ).rows
        words = [spoken[index] for index in np.linspace(100, len(spoken) - 100, arguments.words, dtype=int)]
        (folder / "plain.html").write_text(PLAIN)
        heard, waits = {"explorer": [], "<audio>": []}, []
        with serving(arguments.db) as address, launch() as browser:
            page = browser.new_page()
            page.add_init_script(TAP)
            for passage, position, start_s in reversed(words):
                started = time.perf_counter()
                page.request.get(
                    at(address, f"/passages/{passage}/audio.wav?start={start_s}&end={start_s + 5}")
                )
                waits.append((time.perf_counter() - started) * 1000)
                page.goto(at(address, f"/passages/{passage}?word={position}"), wait_until="networkidle")
                heard["explorer"].insert(0, hear(page, page.locator("#text .w.chosen").click, HEARD_S))
            page.goto((folder / "plain.html").as_uri())
            page.set_input_files("input", folder / "long.mp3")
            page.wait_for_function("audio.readyState > 0")
            for *_, start_s in words:
                page.evaluate(f"window.wanted = {start_s}")
                heard["<audio>"].append(hear(page, lambda: page.mouse.click(9, 9), HEARD_S))
                fall_silent(page)
        spans = [Span(max(start_s - REACH_S, 0), start_s + REACH_S) for *_, start_s in words]
        around = list(read_spans(folder / "long.mp3", spans, HEARD_RATE))
    print(f"the last word is at {words[-1][2] / 60:.1f} minutes")
    print(
        f"the server cuts its first stretch in {waits[0]:.0f} ms, and others in {np.median(waits[1:]):.0f} ms"
    )
    for player, sounds in heard.items():
        places, likenesses = np.transpose([place_of(*pair) for pair in zip(sounds, around, strict=True)])
        errors = abs(places + [span.start_s for span in spans] - [word[2] for word in words]) * 1000
        print(
            f"{player:9} error: median {np.median(errors):.2f} ms, worst {errors.max():.2f} ms; "
            f"least correlation {likenesses.min():.2f}"
        )


if __name__ == "__main__":
    main()
