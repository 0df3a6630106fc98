"""Write a dataset version to a folder, and check that it still gives the same bytes."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.datasets import manifest
from corpus.datasets.card import dataset_card
from corpus.datasets.version import Version
from corpus.db.connection import plain_errors
from corpus.db.datasets import read_exports, read_sources, record_export
from corpus.db.examples import content_blocks
from corpus.errors import EmphoraError, UsageError
from corpus.support.atomic import scratch_folder, settle, whole_folder
from corpus.support.hashing import digest

if TYPE_CHECKING:
    from corpus.records.examples import Audio

_TEXT_FORMATS = ("parquet", "jsonl", "conll", "csv")
_SPEECH_FORMATS = ("textgrid", "lhotse", "ljspeech")
FORMATS = (*_TEXT_FORMATS, *_SPEECH_FORMATS)
_ALIASES = {"clips": "ljspeech", "tts": "ljspeech", "jsonlines": "jsonl"}
_WHY_OTHER_BYTES = "another version of Emphora, pyarrow or FFmpeg may be the cause"


@plain_errors()
def export(dataset: Version, folder: Path, to: str) -> list[str]:
    to = _ALIASES.get(to.lower(), to.lower())
    if to not in FORMATS:
        raise UsageError(f"there is no format {to!r}; choose one of {', '.join(FORMATS)}")
    if to in _SPEECH_FORMATS and dataset.holds == "text":
        raise EmphoraError(f"{dataset} is text without times; export it to {', '.join(_TEXT_FORMATS)}")
    folder = folder.expanduser().resolve()
    settle(folder)
    if _holds(folder, dataset, to):
        _check_paths(folder, dataset, to)
        return [f"{folder} already held this export, whole."]
    _check_free(folder)
    with whole_folder(folder, last=manifest.NAME) as draft:
        _check_free(folder)  # another command may have had its turn first
        notes = _write(dataset, draft, to)
        _check_free(folder)
        # Before the files appear: a command that finds them there has nothing left to do.
        notes += _record(dataset, to, draft)
    return notes


def _holds(folder: Path, dataset: Version, to: str) -> bool:
    """Say whether the folder already holds this export, as it does if a command was killed at its end."""
    wanted = {"name": dataset.name, "version": dataset.version, "hash": dataset.hash, "format": to}
    try:
        return wanted.items() <= manifest.read_manifest(folder).items() and bool(manifest.check_files(folder))
    except EmphoraError:
        return False


def _check_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise EmphoraError(
            f"{folder} already exists and is not an empty folder; choose another, or remove it"
        )


def _record(dataset: Version, to: str, folder: Path) -> list[str]:
    """Keep the manifest's digest for `verify`. Returns a note if it differs from that of the first export."""
    # The digest must not depend on where the recordings happen to be.
    moved = to == "lhotse" and _moved(dataset)
    written = _manifest_digest(dataset, to, as_frozen=True) if moved else digest(folder / manifest.NAME).hex()
    record_export(dataset.connection, dataset.id, to, written)
    if read_exports(dataset.connection, dataset.id).get(to, written) != written:
        return [f"The files differ from the first {to} export of {dataset}; {_WHY_OTHER_BYTES}."]
    return []


def _recordings(dataset: Version) -> dict[str, "Audio"]:
    from corpus.datasets.parts import find_recording

    sources = read_sources(dataset.connection, dataset.id).values()
    return {source.key: audio for source in sources if (audio := find_recording(source, dataset))}


def _moved(dataset: Version) -> bool:
    return any(str(audio.path) != audio.named for audio in _recordings(dataset).values())


def _check_paths(folder: Path, dataset: Version, to: str) -> None:
    """Refuse a Lhotse export that names a recording where it no longer is."""
    if to == "lhotse":
        from corpus.formats.exports.lhotse import named_recordings

        recordings = _recordings(dataset)
        for key, named in named_recordings(folder).items():
            if key in recordings and named != str(recordings[key].path):
                raise EmphoraError(
                    f"{folder} names {named}, and that recording is now {recordings[key].path}; "
                    "export the dataset again, to a new folder"
                )


@plain_errors()
def verify(dataset: Version, folder: Path | None) -> list[str]:
    """Without a folder, repeat each export that has been made. With one, repeat that export."""
    _check_content(dataset)
    checked = [f"{dataset}: the content has its hash, {dataset.hash}"]
    if folder is None:
        expected = read_exports(dataset.connection, dataset.id)
    else:
        found = manifest.check_files(folder)
        named = f"{found['name']}@{found['version']}"
        if (named, found["hash"]) != (str(dataset), dataset.hash) or found["format"] not in FORMATS:
            raise EmphoraError(
                f"{folder} is an export of {named} (hash {found['hash']:.12}), not of {dataset}"
            )
        _check_paths(folder, dataset, found["format"])
        checked.append(f"{folder}: {len(found['files'])} files match the manifest")
        expected = {found["format"]: digest(folder / manifest.NAME).hex()}
    for to, manifest_digest in expected.items():
        # TextGrids have no WAV files if their recordings were missing, or if version 0.2.0 exported them.
        ways = (True, False) if to == "textgrid" else (True,)
        if not any(_manifest_digest(dataset, to, wavs, not folder) == manifest_digest for wavs in ways):
            cause = f"{folder} was edited, or {_WHY_OTHER_BYTES}" if folder else _WHY_OTHER_BYTES
            raise EmphoraError(f"{dataset} now exports other bytes as {to}; {cause}")
        checked.append(f"{dataset}: exports the same bytes as {to}")
    return checked


def _manifest_digest(dataset: Version, to: str, wavs: bool = True, as_frozen: bool = False) -> str:
    with scratch_folder() as scratch:
        _write(dataset, scratch, to, wavs, as_frozen)
        return digest(scratch / manifest.NAME).hex()


def _check_content(dataset: Version) -> None:
    content = hashlib.sha256()
    for block in content_blocks(dataset.connection, dataset.id, 1, dataset.spoken_spans(None)[-1][1]):
        content.update(block)
    if content.hexdigest() != dataset.hash:
        raise EmphoraError(f"{dataset} no longer has its hash: the database was altered; restore a backup")


def _write_examples(dataset: Version, folder: Path, to: str, as_frozen: bool) -> tuple[str, list[str]]:
    """Write the examples. Returns what the card says of the files, and notes on what was left out."""
    if to == "parquet":
        from corpus.formats.exports import parquet

        parquet.write_dataset(folder, dataset)
        return parquet.LAYOUT, []
    if to == "lhotse":
        from corpus.formats.exports import lhotse

        files = lhotse.LAYOUT.format("frozen" if as_frozen or not _moved(dataset) else "exported")
        files += f" {lhotse.ADDED_IN_LAYOUT_2}" * (dataset.layout > 1)
        return files, lhotse.write_dataset(folder, dataset, as_frozen)
    if to == "ljspeech":
        from corpus.formats.exports import speech_clips

        return speech_clips.LAYOUT, speech_clips.write_dataset(folder, dataset)
    from corpus.formats.exports import dataset_grids, token_table
    from corpus.formats.labelled import conll, jsonl

    writer = {"jsonl": jsonl, "conll": conll, "csv": token_table, "textgrid": dataset_grids}[to]
    writer.write_dataset(folder, dataset)
    by_prominence = to == "textgrid" and dataset.details.get("scores")
    return writer.LAYOUT.replace("`level`", "`prominence`") if by_prominence else writer.LAYOUT, []


def _write(dataset: Version, folder: Path, to: str, wavs: bool = True, as_frozen: bool = False) -> list[str]:
    files, notes = _write_examples(dataset, folder, to, as_frozen)
    added: list[str] = []
    lacking: list[str] = []
    if to == "textgrid" and wavs:
        from corpus.datasets.grid_audio import add_wavs

        added, lacking = add_wavs(dataset, folder)
    for path in folder.iterdir():
        # A split with nothing in it has no file: readers refuse empty ones.
        if path.is_file() and not path.stat().st_size:
            path.unlink()
    about = {"name": dataset.name, "version": dataset.version, "hash": dataset.hash, "format": to}
    about |= {"holds": dataset.holds, "split_by": dataset.split_by, **dataset.details}
    if (spoken := about.pop("spoken_splits", None)) and to in _SPEECH_FORMATS:
        about["splits"] = spoken
    about["notes"] = [*dataset.details["notes"], *notes, *added]
    (folder / "README.md").write_bytes(dataset_card(about, dataset.fields, files).encode())
    manifest.write_manifest(folder, about)
    return notes + lacking
