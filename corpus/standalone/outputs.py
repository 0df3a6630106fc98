"""Where each recording's file goes, and which files may be replaced."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.support.atomic import whole_file
from corpus.support.ledger import LEDGER, ledger_entry


def mirrored(recordings: Sequence[Path], top: Path, out: Path, suffix: str) -> Mapping[Path, Path]:
    """Give each recording under `top` its place under `out`. Namesakes keep their own suffixes too."""
    names = Counter(str(each.with_suffix("")).casefold() for each in recordings)
    return {
        each: (out / each.relative_to(top)).with_name(
            (each.stem if names[str(each.with_suffix("")).casefold()] == 1 else each.name) + suffix
        )
        for each in recordings
    }


class OutputFolder:
    """Writes files, and replaces only those that are still as it wrote them."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self._folder, self._inputs = folder, {path.resolve() for path in inputs}
        self._written: set[bytes] = set()
        with suppress(FileNotFoundError):
            self._written.update((folder / LEDGER).read_bytes().split())

    def wrote(self, path: Path) -> bool:
        """Tell whether a file is there, and still as an earlier command wrote it."""
        return path.is_file() and ledger_entry(self._folder, path, path.read_bytes()) in self._written

    def write(self, path: Path, content: bytes) -> None:
        if path.resolve() in self._inputs:
            raise EmphoraError(f"{path} is one of the inputs, and was left as it is; choose another folder")
        with whole_file(path) as draft:
            draft.write_bytes(content)
            if path.exists() and path.read_bytes() != content and not self.wrote(path):
                raise EmphoraError(
                    f"{path} was edited or made by another program, and was left as it is; "
                    "move it, or choose another folder"
                )
            # Entered first, so that a command that is killed leaves no file of its own unaccounted for.
            if (entry := ledger_entry(self._folder, path, content)) not in self._written:
                self._folder.mkdir(parents=True, exist_ok=True)
                with (self._folder / LEDGER).open("ab") as ledger:
                    ledger.write(b"\n" + entry)
