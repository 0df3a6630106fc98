"""Time `emphora export` on the generated corpus with phones and all measures, with its peak memory.

    python benchmarks/exporting.py DB [--scale 1] [--tables words sentences]

An empty DB is filled first. The CPU time and the memory are the command's own, without the server's.
"""

import argparse
import re
import tempfile
from pathlib import Path

from generate import generate
from whole_command import EMPHORA, run_timed

TABLES = ("words", "syllables", "phones", "sentences")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    arguments = parser.parse_args()
    generate(arguments.db, arguments.scale, with_phones=True, all_measures=True)
    print("| File | Rows | Seconds | Rows a second | CPU seconds | Memory | Size |\n" + "|---" * 7 + "|")
    for table in arguments.tables:
        for suffix in ("parquet", "csv") if table == "words" else ("parquet",):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"{table}.{suffix}")
                timing = run_timed(EMPHORA, "export", table, path, "--db", arguments.db)
                rows = int(re.search(r"Exported ([\d,]+)", timing.output)[1].replace(",", ""))
                size = path.stat().st_size / 1e6
                print(
                    f"| `{path.name}` | {rows:,} | {timing.seconds:.1f} | {rows / timing.seconds:,.0f} "
                    f"| {timing.cpu_s:.1f} | {timing.megabytes:.0f} MB | {size:,.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
