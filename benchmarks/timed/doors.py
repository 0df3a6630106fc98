"""Time one job through one door: as a command, as a Python program, or as a page of the explorer."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from string import Template
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from whole_command import EMPHORA, Timing, run_timed

from corpus import database
from timed.floors import CONNECT

DOORS = ("command", "call", "page")
# Quick work is timed again while it has taken less than this in all, and its best time counts.
ENOUGH_S, MOST_REPEATS = 0.45, 3
_MOSTLY_IMPORTS = ("load_torch", "lstm", "trees", "decode")
_FLOOR = """
import sys, time
sys.path.insert(0, {benchmarks!r})
from timed.floors import *
times = []
while sum(times) < {enough} and len(times) < {repeats}:
    started = time.perf_counter()
    times.append({floor} or time.perf_counter() - started)
print(min(times))
"""


class Bench:
    def __init__(self, inputs):
        self.inputs = inputs
        self.facts = cache(inputs.facts)
        self.floor_of = cache(self._floor)
        self._servers = ExitStack()
        self._explorer = cache(lambda url: self._servers.enter_context(self._serving(url)))

    def close(self):
        self._servers.close()

    def time(self, job, door, size):
        """The best timing, and the seconds of its floor."""
        source = "medium" if size == "large" and job.corpus != "kept" else size
        facts = self.facts(size, self.inputs.urls[source])
        timings = []
        while _wants_more(job, door, timings):
            with self._setting(job, source) as (url, folder):

                def fill(text, url=url):
                    return Template(text).substitute(facts, db=url)

                environment = os.environ | {"EMPHORA_DB": url, "EMPHORA_AUTHOR": "benchmark"}
                options = {"cwd": folder, "env": environment}
                if job.before:
                    facts["printed"] = _python(fill(job.before), **options).output.strip()
                if not job.compiled:
                    environment["NUMBA_CACHE_DIR"] = str(folder / "compiled")
                if door == "page":
                    timings.append(self._page(job, url, fill(job.page), fill(job.form), folder))
                elif door == "call":
                    timings.append(_python(fill(job.call), **options))
                elif job.command == "serve":
                    timings.append(self._start_up(url))
                else:
                    words = [fill(word) for word in shlex.split(job.command)]
                    timings.append(run_timed(EMPHORA, *words, expected=job.status, **options))
        work = Template(job.floor or ("fetch(100)" if door == "page" else "")).substitute(facts)
        url = self.inputs.urls[source]
        return min(timings), self.floor_of("page" if door == "page" else "start") + self.floor_of(work, url)

    def _floor(self, floor, url=None):
        small = self.inputs.urls["small"]
        if floor == "start":
            return min(run_timed(sys.executable, "-c", CONNECT, small).seconds for _ in range(5))
        if floor == "page":
            return min(self._explorer(small).ask("/static/page.js").seconds for _ in range(5))
        if not floor:
            return 0
        repeats = 1 if floor.startswith(_MOSTLY_IMPORTS) else MOST_REPEATS
        script = _FLOOR.format(
            benchmarks=str(Path(__file__).parents[1]), floor=floor, enough=ENOUGH_S, repeats=repeats
        )
        options = {"cwd": self.inputs.folder, "env": os.environ | {"EMPHORA_DB": url}}
        return float(run_timed(sys.executable, "-c", script, **options).output.split()[-1])

    @contextmanager
    def _setting(self, job, source):
        """The job's corpus, and a folder to work in."""
        with tempfile.TemporaryDirectory(dir=self.inputs.folder) as name:
            (folder := Path(name)).chmod(0o755)
            url = str(folder / "db") if job.corpus == "new" else self.inputs.urls[source]
            if job.corpus in ("copy", "empty"):
                url = self.inputs.new_database("work", source if job.corpus == "copy" else "empty")
            try:
                yield url, folder
            finally:
                database.stop(folder / "db")

    def _page(self, job, url, path, form, folder):
        if job.corpus == "kept":
            return self._explorer(url).ask(path, form, folder)
        with self._serving(url) as explorer:
            return explorer.ask(path, form, folder)

    def _start_up(self, url):
        started = time.perf_counter()
        with self._serving(url) as explorer:
            return Timing(time.perf_counter() - started, "", explorer.megabytes(), 0)

    @contextmanager
    def _serving(self, url):
        command = [
            EMPHORA,
            "serve",
            "--db",
            url,
            "--author",
            "benchmark",
            "--model",
            self.inputs.folder / "labeller",
        ]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                yield Explorer(server)
            finally:
                server.terminate()


class Explorer:
    def __init__(self, server):
        self.origin, self.token = server.stdout.readline().strip().split("/?")
        self.process = Path(f"/proc/{server.pid}")

    def megabytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", (self.process / "status").read_text())[1]) / 1024

    def ask(self, path, form="", folder=None):
        path, _, query = path.partition("?")
        fields = (field.partition("=") for field in re.split(r"&(?=\w+=)", query) if field)
        query = "&".join([self.token, *(f"{name}={quote(value)}" for name, _, value in fields)])
        request = Request(f"{self.origin}{path}?{query}", *_body(form, folder))
        (self.process / "clear_refs").write_text("5")  # the peak starts again from what it holds now
        started = time.perf_counter()
        with build_opener(ProxyHandler({})).open(request) as answer:
            answer.read()
        return Timing(time.perf_counter() - started, "", self.megabytes(), 0)


def _wants_more(job, door, timings):
    """A page's first request may load what the server then keeps, so it never stands alone."""
    if job.corpus != "kept" or len(timings) >= MOST_REPEATS:
        return not timings
    return sum(each.seconds for each in timings) < ENOUGH_S or (door == "page" and len(timings) < 2)


def _body(form, folder):
    """A form's data and headers. `field=@file` uploads the file."""
    field, uploads, file = form.partition("=@")
    if not uploads:
        return form.encode() or None, {}
    head = f'--edge\r\nContent-Disposition: form-data; name="{field}"; filename="{file}"\r\n\r\n'
    data = head.encode() + (folder / file).read_bytes() + b"\r\n--edge--\r\n"
    return data, {"Content-Type": "multipart/form-data; boundary=edge"}


def _python(statement, **options):
    openings = {"training": "import training", "database": "from corpus import database"}
    openings["emphora"] = "import emphora"
    opening = openings.get(
        statement.removeprefix("list(").partition(".")[0], "import corpus; db = corpus.open()"
    )
    return run_timed(sys.executable, "-c", f"from pathlib import Path; {opening}; {statement}", **options)
