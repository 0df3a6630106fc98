"""Time `dataset create` and a Parquet export on the generated corpus, with their peak memory.

    python benchmarks/freezing.py DB [--scale 1]

An empty DB is filled first. The dataset stays in it. The server's figure
is the memory of its own that the busiest backend held (Linux, private server); shared buffers come on top.
"""

import argparse
import os
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from generate import generate
from whole_command import emphora

import corpus


def backend_megabytes(opened):
    query = "select pid from pg_stat_activity where datname = current_database()"
    sizes = [0]
    for (pid,) in opened.connection.execute(query):
        with suppress(OSError, TypeError):
            sizes.append(
                int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
            )
    return max(sizes)


def measure(opened, *command):
    server = 0
    with ThreadPoolExecutor() as thread:
        running = thread.submit(emphora, "dataset", *command, repeats=1)
        while not running.done():
            server = max(server, backend_megabytes(opened))
            time.sleep(0.1)
    seconds, _, megabytes = running.result()
    print(
        f"{command[0]:7} {seconds:6.1f} s   command {megabytes:4.0f} MB   server {server:4.0f} MB", flush=True
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    os.environ["EMPHORA_DB"] = arguments.db
    generate(arguments.db, arguments.scale)
    name = f"benchmark-{time.time():.0f}"
    with corpus.open() as opened, tempfile.TemporaryDirectory() as folder:
        measure(opened, "create", name)
        measure(opened, "export", name, folder, "--to", "parquet")
        words = sum(split["words"] for split in opened.dataset(name).splits.dicts())
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        print(f"{words:,} words, {size / 1e6:.0f} MB of Parquet")


if __name__ == "__main__":
    main()
