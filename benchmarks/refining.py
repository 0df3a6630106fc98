"""How much `emphora refine` gains on TIMIT: taught by half of the speakers, and scored on the others.

EMPHORA_DATA=... python benchmarks/refining.py
"""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from alignment_scores import write_timit_grids

import emphora

TIMIT = Path(os.environ["EMPHORA_DATA"]) / "timit"
SPEAKERS = sorted(folder.name for folder in (TIMIT / "speech").iterdir())


def errors_ms(db, speakers):
    """The error of each word's start and end."""
    errors = []
    query = """
        select audio, array_agg(word order by position), array_agg(array[start_s, end_s] order by position)
        from words join (select passage_id, audio from passages) as files using (passage_id) group by 1
    """
    for audio, words, spans in db.sql(query):
        if (speaker := Path(audio).parent.name) in speakers:
            lines = (TIMIT / "boundaries" / speaker / f"{Path(audio).stem}.wrd").read_text().splitlines()
            rows = (line.split() for line in lines)
            for word, span in zip(words, spans, strict=True):
                parts = [next(rows) for _ in word.split("-")]
                errors += list(1000 * np.array(span, float) - [int(parts[0][0]) / 16, int(parts[-1][1]) / 16])
    return np.abs(errors)


def main():
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    try:
        with emphora.open(folder / "db") as db:
            first = db.ingest(TIMIT / "speech").run
            print(f"as aligned: {np.nanmean(errors_ms(db, SPEAKERS)):.1f} ms")
            for tiers in (["words"], ["phones"], ["words", "phones"]):
                errors = []
                for number, half in enumerate((SPEAKERS[::2], SPEAKERS[1::2])):
                    grids = folder / f"{'-'.join(tiers)}-{number}"
                    write_timit_grids(TIMIT, half, tiers, grids)
                    db.use_run(first)
                    assert db.refine(grids).ok
                    errors += list(errors_ms(db, set(SPEAKERS) - set(half)))
                print(f"taught by the other half's {' and '.join(tiers)}: {np.nanmean(errors):.1f} ms")
    finally:
        emphora.database.stop(folder / "db")
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
