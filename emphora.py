"""Where the installed command and `python -m emphora` start."""

import os
import signal
import sys
from pathlib import Path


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
