"""Make the inputs, once: files, and three corpora that hold a little of everything."""

import json

import psycopg
from generate import generate, recordings
from queries import annotate

import corpus
import training
from corpus.db.server import resolve
from corpus.records.cells import write_csv

# Shares of Chen and Pan's 5.9 million words. Work that rewrites a whole corpus gets a copy of the medium one.
SCALES = {"small": 0.005, "medium": 0.1, "large": 1.0}
SEED = 1_000_000
SENTENCES = {"small": 200, "large": 2000}
TALKS = {"small": 10, "large": 60}
RECIPE = """
task = "compression"
seeds = 1
datasets = { Short = "short" }
settings = { vectors = "none", epochs = 1 }
models = { bilstm = {} }
"""


class Inputs:
    def __init__(self, folder, large_corpus=None):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.server = resolve(folder / "db")
        self.urls = {name: self.url(name) for name in SCALES}
        if large_corpus:
            self.urls["large"] = resolve(large_corpus)

    def url(self, database):
        return self.server.replace("/emphora?", f"/{database}?")

    def new_database(self, name, template="template1"):
        with psycopg.connect(self.server, autocommit=True) as connection:
            connection.execute(f"drop database if exists {name} with (force)")
            connection.execute(f"create database {name} template {template} strategy file_copy")
        return self.url(name)

    def make(self):
        from timed.recordings import make_recordings

        steps = {"recordings": lambda: make_recordings(self.folder)}
        steps |= {f"{name} corpus": lambda name=name: self._make_corpus(name) for name in SCALES}
        for name, step in steps.items():
            if not (done := self.folder / f"{name}.done").exists():
                print(f"making the {name}", flush=True)
                step()
                done.touch()
        for url in self.urls.values():
            corpus.open(url).close()  # a migration is not to be timed
        corpus.open(self.new_database("empty")).close()
        self.urls["small"] = self.new_database("kept", "small")  # a database in use cannot be copied

    def facts(self, size, url):
        """What the jobs' `$names` stand for."""
        files = {"speech": size, "clips": "clips", "poor": "poor", "wrong": "wrong", "recipe": "grid.toml"}
        files |= {"labeller": "labeller", "segmenter": "segmenter", "grids": f"{size}-grids"}
        files |= {"labelled": f"{size}-keep.jsonl", "text": f"{size}.txt", "table": f"{size}.csv"}
        query = """
            select * from
                (select passage, passage_id from passages order by words desc limit 1) as longest,
                (select passage_id as spoken_id, sentence_id, position, start_s + 0.01 as start_s
                 from words where passage = 'minute' and position = 100) as spoken,
                (select sum(words) as talk_words from passages where passage_id <= %s) as talks
        """
        with corpus.open(url) as db:
            [found] = db.sql(query, [TALKS[size]]).dicts()
        return found | {name: self.folder / file for name, file in files.items()}

    def _make_corpus(self, name):
        url, size = self.urls[name], "small" if name == "small" else "large"
        if url == self.url(name):
            self.new_database(name)
        generate(url, SCALES[name], seed=SEED)
        with corpus.open(url) as db:
            db.ingest(self.folder / "small")
            annotate(url)
            db.label("strict", threshold=20)
            db.use_run("paper")
            if name != "large":
                self._write_files(db, size)
                db.create_dataset("sentences", split_by="passage")
                talks = f"select passage_id from passages where passage_id <= {TALKS[size]}"
                db.create_dataset("talks", talks, of="passages", split_by="passage")
                db.create_dataset_from_files("stress", self.folder / f"{size}-labels.jsonl")
            db.create_dataset_from_files("short", self.folder / f"{size}-keep.jsonl")
            db.connection.execute("vacuum analyze")
        if name == "small":
            options = {"db": url, "overwrite": True}
            training.train(
                "compression", "short", self.folder / "labeller", vectors="none", epochs=1, **options
            )
            training.train_segmenter("talks", self.folder / "segmenter", model="boosted", **options)
        if name != "medium":
            training.run_experiment(self.folder / "grid.toml", self.folder / f"{name}-trials", db=url)

    def _write_files(self, db, size):
        (self.folder / "grid.toml").write_text(RECIPE)
        query = (
            "select text, tokens, is_word, emphatic from sentences where usable order by sentence_id limit %s"
        )
        texts, tokens, labels = [], [], []
        for text, own, is_word, emphatic in db.sql(query, [SENTENCES[size]]):
            flags = iter(emphatic)
            texts.append(text), tokens.append(own), labels.append([int(w and next(flags)) for w in is_word])
        (self.folder / f"{size}.txt").write_text("\n".join(texts))
        for key in ("keep", "labels"):
            lines = (json.dumps({"tokens": a, key: b}) for a, b in zip(tokens, labels, strict=True))
            (self.folder / f"{size}-{key}.jsonl").write_text("\n".join(lines))
        query = "select passage, word, start_s, end_s from words where passage_id <= %s and start_s > 0"
        with (self.folder / f"{size}.csv").open("w", newline="") as file:
            write_csv(db.sql(f"{query} order by 1, position", [TALKS[size]]), file)
        _write_grids(self.folder / f"{size}-grids", SENTENCES[size])


def _write_grids(folder, count):
    """A TextGrid of words and phones for each sentence, as the Montreal Forced Aligner leaves them."""
    from praatio import textgrid

    folder.mkdir(parents=True, exist_ok=True)
    for recording in recordings(1.0, with_phones=True, seed=2 * SEED):
        timings = iter(recording.alignment.words)
        for sentence in recording.document.sentences:
            words = [word for _, word in zip(sentence.words, timings, strict=False) if word.phones]
            if not words:
                continue
            tiers = {
                "words": [(word.start_s, word.end_s, word.spoken) for word in words],
                "phones": [(each.start_s, each.end_s, each.symbol) for word in words for each in word.phones],
            }
            grid, origin = textgrid.Textgrid(), words[0].start_s
            for name, entries in tiers.items():
                shifted = [
                    (round(start - origin, 3), round(end - origin, 3), text) for start, end, text in entries
                ]
                grid.addTier(textgrid.IntervalTier(name, shifted, 0, shifted[-1][1]))
            grid.save(str(folder / f"{count:04}.TextGrid"), "long_textgrid", True)
            if not (count := count - 1):
                return
