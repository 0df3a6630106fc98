"""Time every command, Python call and page, and list them by their distance from what the work needs.

    EMPHORA_DATA=... python benchmarks/everything.py FOLDER [PART_OR_JOB...]

FOLDER keeps the inputs, which take some minutes to make, and the results. A run that was stopped goes on
where it was. Parts or jobs that are named are timed anew, and no others. Linux only.
"""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path

from timed.doors import DOORS, Bench
from timed.inputs import Inputs
from timed.jobs import PARTS, SIZES

PART_OF = {job.name: part for part, jobs in PARTS.items() for job in jobs}
HEADINGS = {"command": "Commands", "call": "Python", "page": "Pages"}


def time_jobs(bench, names, results, save):
    """Returns whether all that were due ran."""
    ok = True
    for part, jobs in PARTS.items():
        for job in (job for job in jobs if not names or {part, job.name} & names):
            for door, size in ((door, size) for door in DOORS if getattr(job, door) for size in job.sizes):
                row = results.setdefault(door, {}).setdefault(job.name, {})
                if size in row and not names:
                    continue
                try:
                    timing, floor_s = bench.time(job, door, size)
                except (RuntimeError, OSError) as error:
                    print(f"FAILED: {job.name}, {door}, {size}: {error}", file=sys.stderr)
                    row.pop(size, None)
                    ok = False
                    continue
                row[size] = {"seconds": timing.seconds, "floor_s": floor_s, "megabytes": timing.megabytes}
                save()
                figures = f"{timing.seconds:7.3f} s {timing.cpu_s:6.2f} CPU {floor_s:7.3f} floor"
                print(f"{figures} {timing.megabytes:5.0f} MB  {job.name}, {door}, {size}", file=sys.stderr)
    return ok


def ratio(figures):
    return figures["seconds"] / figures["floor_s"]


def print_tables(results):
    """In Markdown, the farthest from its floor first."""
    columns = f"| Job | Part | Small, s | × floor | MB | Large, s | × floor | MB |\n|---|---|{'--:|' * 6}"
    for door, rows in results.items():
        print(f"\n### {HEADINGS[door]}\n\n{columns}")
        timed = {name: row for name, row in rows.items() if row and name in PART_OF}
        for name, row in sorted(timed.items(), key=lambda item: -max(map(ratio, item[1].values()))):
            cells = (_cells(row.get(size), 3 if door == "page" else 2) for size in SIZES)
            print(f"| {name} | {PART_OF[name]} | {' | '.join(cells)} |")


def _cells(figures, digits):
    if figures is None:
        return " | | "
    return f"{figures['seconds']:.{digits}f} | {ratio(figures):.1f} | {figures['megabytes']:.0f}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="PART_OR_JOB", help=f"parts: {', '.join(PARTS)}")
    parser.add_argument("--large", metavar="DB", help="a corpus from generate.py, to use and add to")
    arguments = parser.parse_args()
    names = set(arguments.names)
    if unknown := names - {*PARTS, *PART_OF}:
        parser.error(f"there is no part or job {unknown.pop()!r}")
    inputs = Inputs(arguments.folder.resolve(), arguments.large)
    inputs.make()
    record = inputs.folder / "results.json"
    results = json.loads(record.read_text()) if record.exists() else {}

    def save():
        record.with_suffix(".new").write_text(json.dumps(results))
        record.with_suffix(".new").replace(record)

    with closing(Bench(inputs)) as bench:
        ok = time_jobs(bench, names, results, save)
    print_tables(results)
    sys.exit(0 if ok else 1)


if __name__ == "__main__":
    main()
