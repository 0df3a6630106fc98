"""Write a dataset version to a folder, and check that it still gives the same bytes."""

import hashlib
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psycopg

from corpus.datasets import manifest
from corpus.datasets.card import dataset_card
from corpus.datasets.version import Version
from corpus.db.connection import plain_errors, scalar
from corpus.db.examples import content_blocks
from corpus.errors import EmphoraError, UsageError
from corpus.support.atomic import scratch_folder, settle, whole_folder
from corpus.support.hashing import digest

# Each is a module of corpus.formats with `write_dataset(folder, examples) -> notes` and a `LAYOUT`.
_TEXT_FORMATS = {
    "parquet": "exports.parquet",
    "jsonl": "labelled.jsonl",
    "conll": "labelled.conll",
    "csv": "exports.token_table",
}
_SPEECH_FORMATS = {
    "textgrid": "exports.dataset_grids",
    "lhotse": "exports.lhotse",
    "ljspeech": "exports.speech_clips",
}
FORMATS = _TEXT_FORMATS | _SPEECH_FORMATS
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
        return [f"{folder} already held this export, whole."]
    _check_free(folder)
    with whole_folder(folder, last=manifest.NAME) as draft:
        _check_free(folder)  # another command may have had its turn first
        notes = _write(dataset, draft, to)
        _check_free(folder)
        # Before the files appear: a command that finds them there has nothing left to do.
        notes += _record(dataset, to, digest(draft / manifest.NAME).hex())
    return notes


def _holds(folder: Path, dataset: Version, to: str) -> bool:
    """A command can be killed between finishing and saying so."""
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


def _record(dataset: Version, to: str, written: str) -> list[str]:
    """Keep the manifest's digest for `verify`. Returns notes on what has changed since the first export."""
    notes = []
    # Somebody who may only read the corpus can export too.
    with suppress(psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
        query = "insert into store.dataset_export values (%s, %s, %s) on conflict do nothing"
        dataset.connection.execute(query, [dataset.id, to, written])
    query = "select digest from store.dataset_export where version_id = %s and format = %s"
    if scalar(dataset.connection, query, dataset.id, to) not in (None, written):
        notes.append(f"The files differ from the first {to} export of {dataset}; {_WHY_OTHER_BYTES}.")
    query = "select array_agg(audio) from store.dataset_source where version_id = %s and audio is not null"
    named = scalar(dataset.connection, query, dataset.id) if to == "lhotse" else None
    if moved := [audio for audio in named or () if not Path(audio).exists()]:
        notes.append(
            f"The manifests name {moved[0]}, which has moved; a new version would have its new path."
        )
    return notes


@plain_errors()
def verify(dataset: Version, folder: Path | None) -> list[str]:
    """Without a folder, repeat each export that has been made. With one, repeat that export."""
    _check_content(dataset)
    checked = [f"{dataset}: the content has its hash, {dataset.hash}"]
    if folder is None:
        query = "select format, digest from store.dataset_export where version_id = %s order by format"
        expected = dict(dataset.connection.execute(query, [dataset.id]).fetchall())
    else:
        found = manifest.check_files(folder)
        named = f"{found['name']}@{found['version']}"
        if (named, found["hash"]) != (str(dataset), dataset.hash) or found["format"] not in FORMATS:
            raise EmphoraError(
                f"{folder} is an export of {named} (hash {found['hash']:.12}), not of {dataset}"
            )
        checked.append(f"{folder}: {len(found['files'])} files match the manifest")
        expected = {found["format"]: digest(folder / manifest.NAME).hex()}
    for to, manifest_digest in expected.items():
        # TextGrids have no WAV files if their recordings were missing, or if version 0.2.0 exported them.
        ways = (True, False) if to == "textgrid" else (True,)
        if not any(_manifest_digest(dataset, to, wavs) == manifest_digest for wavs in ways):
            cause = f"{folder} was edited, or {_WHY_OTHER_BYTES}" if folder else _WHY_OTHER_BYTES
            raise EmphoraError(f"{dataset} now exports other bytes as {to}; {cause}")
        checked.append(f"{dataset}: exports the same bytes as {to}")
    return checked


def _manifest_digest(dataset: Version, to: str, wavs: bool) -> str:
    with scratch_folder() as scratch:
        _write(dataset, scratch, to, wavs)
        return digest(scratch / manifest.NAME).hex()


def _check_content(dataset: Version) -> None:
    content = hashlib.sha256()
    for block in content_blocks(dataset.connection, dataset.id, 1, dataset.spoken_spans(None)[-1][1]):
        content.update(block)
    if content.hexdigest() != dataset.hash:
        raise EmphoraError(f"{dataset} no longer has its hash: the database was altered; restore a backup")


def _write(dataset: Version, folder: Path, to: str, wavs: bool = True) -> list[str]:
    writer = import_module(f"corpus.formats.{FORMATS[to]}")
    notes: list[str] = writer.write_dataset(folder, dataset) or []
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
    files = writer.LAYOUT
    if to == "textgrid" and "prominence" in dataset.fields:
        files = files.replace("`level`", "`prominence`")
    if to == "lhotse" and dataset.layout > 1:
        files += f" {writer.ADDED_IN_LAYOUT_2}"
    (folder / "README.md").write_bytes(dataset_card(about, dataset.fields, files).encode())
    manifest.write_manifest(folder, about)
    return notes + lacking
