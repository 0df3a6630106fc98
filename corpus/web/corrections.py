"""Corrections: make them, list them, undo them, and take them to Praat and back."""

import io
import tempfile
import zipfile
from pathlib import Path
from textwrap import shorten
from typing import Any

from flask import Blueprint, Response, render_template, request, send_file

from corpus.annotations.corrections.editor import Corrections
from corpus.annotations.corrections.grids import file_stem
from corpus.errors import EmphoraError, UsageError
from corpus.support.atomic import scratch_folder
from corpus.web.context import (
    chosen_run,
    db,
    library,
    page_number,
    seconds,
    settings,
    whole_number,
    whole_numbers,
)

pages = Blueprint("corrections", __name__)

# A `message` to show, with the ids of the corrections that were `made` or `undone`.
Answer = dict[str, str | list[int]]

_ROWS_A_PAGE = 100
_WIDEST_TEXT = 50


@pages.get("/corrections")
def corrections() -> str:
    return _page()


@pages.get("/parts/corrections")
def some_rows() -> str:
    rows = _editor().rows(undone=True, ids=whole_numbers("correction")).dicts()
    return render_template("correction_rows.html", rows=rows, about=whole_number("passage"))


@pages.post("/corrections")
def correct() -> Answer:
    """Make the correction that the reader page sends, which says what it had `seen`."""
    kind, sentence, position = request.form.get("kind"), whole_number("sentence"), whole_number("word")
    if sentence is None or position is None or kind not in ("label", "start", "end", "exclude"):
        raise UsageError("a correction needs its kind, its sentence and its word")
    editor = _editor()
    if kind == "label":
        made = editor.set_label(sentence, position, _flag("value"), seen=_flag("seen"))
    elif kind != "exclude":
        phone = whole_number("phone")
        made = editor.move_boundary(
            sentence, position, kind, seconds("value"), phone=phone, seen=seconds("seen")
        )
    elif _flag("value"):
        made = editor.exclude(sentence)
    else:
        undone = editor.include(sentence)
        return {"message": f"Included {_subject(_row(undone[0]))} again.", "undone": undone}
    return {"message": f"{_done(_row(made))}.", "made": [made]}


@pages.post("/corrections/undo")
def undo() -> Answer:
    """Undo the corrections that the form names. A page never undoes what it has not seen."""
    ids = _named()
    row = _row(ids[0])
    undone, stays = (
        _editor().undo(ids),
        " A later correction of it still stands." * (row["state"] == "replaced"),
    )
    return {"message": f"Undone: {_done(row)}.{stays}", "undone": undone}


@pages.post("/corrections/redo")
def redo() -> Answer:
    made = _editor().redo(_named())
    return {"message": f"Redone: {_done(_row(made[0]))}.", "made": made}


@pages.get("/passages/<int:passage_id>/praat.TextGrid")
def textgrid(passage_id: int) -> Response:
    grid = io.BytesIO(_editor().textgrid(passage_id).encode())
    name = file_stem(library().passage(passage_id)["passage"])
    return send_file(grid, "text/plain", as_attachment=True, download_name=f"{name}.TextGrid")


@pages.get("/passages/<int:passage_id>/praat")
def for_praat(passage_id: int) -> Response:
    """Send the TextGrid, or where Praat needs more than that, a ZIP file with the WAV file and a note."""
    with scratch_folder() as folder:
        exported = _editor().export(passage_id, folder)
        if not exported.notes:
            return textgrid(passage_id)
        archive = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
        with zipfile.ZipFile(archive, "w") as zipped:
            for path in filter(None, (exported.textgrid, exported.wav)):
                zipped.write(path, path.name)
            zipped.writestr("README.txt", "\n".join([*exported.notes, ""]))
    archive.seek(0)
    name = file_stem(library().passage(passage_id)["passage"])
    return send_file(archive, "application/zip", as_attachment=True, download_name=f"{name}.zip")


@pages.post("/corrections/praat")
def from_praat() -> str:
    upload = request.files.get("textgrid")
    if not upload:
        raise UsageError("choose a TextGrid file first")
    with tempfile.TemporaryDirectory() as folder:
        upload.save(path := Path(folder, "upload.TextGrid"))
        try:
            imported = _editor().import_textgrid(path, whole_number("passage"), upload.filename or path.name)
        except EmphoraError as error:
            raise EmphoraError(str(error).replace(str(path), upload.filename or "")) from None
    return _page(imported=imported)


def _editor() -> Corrections:
    return db().corrections(settings().author, run=chosen_run())


def _page(**more: object) -> str:
    passage_id, page, editor = whole_number("passage"), page_number(), _editor()
    undone = bool(request.args.get("undone"))
    rows = editor.rows(passage_id, undone, _ROWS_A_PAGE + 1, (page - 1) * _ROWS_A_PAGE).dicts()
    return render_template(
        "corrections.html",
        about=passage_id and library().passage(passage_id),
        author=editor.author,
        rows=rows[:_ROWS_A_PAGE],
        page=page,
        more=len(rows) > _ROWS_A_PAGE,
        **more,
    )


def _flag(name: str) -> bool:
    if request.form.get(name) not in ("true", "false"):
        raise UsageError(f"`{name}` must be true or false")
    return request.form[name] == "true"


def _named() -> list[int]:
    if not (ids := whole_numbers("correction")):
        raise UsageError("name a correction")
    return ids


def _row(correction_id: int) -> dict[str, Any]:
    for row in _editor().rows(undone=True, ids=[correction_id]).dicts():
        return row
    raise EmphoraError(f"correction {correction_id} does not exist")


def _subject(row: dict[str, Any]) -> str:
    return f"“{shorten(row['text'], _WIDEST_TEXT, placeholder=' …')}”"


def _done(row: dict[str, Any]) -> str:
    """Say what a correction did, and to which word or sentence."""
    if row["kind"] == "exclude":
        return f"Excluded {_subject(row)}"
    if row["kind"] == "label":
        return f"Marked {_subject(row)} as {'emphatic' if row['value'] == 'true' else 'plain'}"
    edge = f"boundary {row['phones'].replace(' ', ' | ')} in" if row["phones"] else f"{row['kind']} of"
    return f"Moved the {edge} {_subject(row)} from {float(row['was']):.3f} to {float(row['value']):.3f} s"
