"""Emphora's Python API. The installed command and `python -m emphora` start here too."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

# Each name is imported on first use, so that the command starts quickly and `main` can set the path first.
# emphora.pyi gives the same names to type checkers.
_HOMES = {
    "corpus": ("database", "open"),
    "corpus.api": ("Corpus",),
    "corpus.datasets.dataset": ("Dataset",),
    "corpus.datasets.manifest": ("read_export",),
    "corpus.errors": ("EmphoraError", "OutageError", "UsageError"),
    "corpus.records.rows": ("Rows",),
    "corpus.standalone.folders": ("align_files",),
    "corpus.standalone.single": ("align",),
    "training": (
        "evaluate",
        "load_labeller",
        "load_recogniser",
        "load_segmenter",
        "run_experiment",
        "train",
        "train_segmenter",
    ),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            _check_not_hidden("corpus")
            _check_not_hidden(home.partition(".")[0])
            return getattr(__import__(home, fromlist=[name]), name)
    raise AttributeError(f"module 'emphora' has no attribute {name!r}")


def _check_not_hidden(package: str) -> None:
    """Python prefers a user's own `corpus.py` or `training.py`, and importing it would run it."""
    found = find_spec(package)
    if found and found.origin and not Path(found.origin).parent.samefile(Path(__file__).with_name(package)):
        raise ImportError(f"{found.origin} hides Emphora's own package `{package}`; rename it")


def __dir__() -> list[str]:
    return __all__


def _is_working_folder(folder: Path) -> bool:
    return os.path.isdir(folder) and folder.samefile(".")  # noqa: PTH112 (Path.is_dir raises on a closed folder)


def main() -> None:
    # Users' own files are called `cli`, `corpus` and `training` too. `python -m` puts the working folder
    # ahead of the installation, and so does a PYTHONPATH with `.` or a stray colon in it.
    if not _is_working_folder(Path(__file__).parent):
        sys.path[:] = [entry for entry in sys.path if not _is_working_folder(Path(entry))]
    # Until the command takes Ctrl-C over, and after, there is nothing to tidy up.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    import cli

    cli.main()


if __name__ == "__main__":
    main()
