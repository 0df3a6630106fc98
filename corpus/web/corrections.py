"""Corrections: make them, list them, undo them, and take them to Praat and back."""

import io
import tempfile
import zipfile
from pathlib import Path

from flask import Blueprint, Response, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from corpus.annotations.corrections.editor import Corrections
from corpus.annotations.corrections.grids import file_stem
from corpus.errors import EmphoraError, UsageError
from corpus.support.atomic import scratch_folder
from corpus.web.context import (
    changed_address,
    chosen_run,
    db,
    library,
    page_number,
    seconds,
    settings,
    whole_number,
)

pages = Blueprint("corrections", __name__)

_ROWS_A_PAGE = 100


@pages.get("/corrections")
def corrections() -> str:
    return _page()


@pages.post("/corrections")
def correct() -> Response:
    """Make the correction that the reader page sends, and answer with a line for it to show."""
    kind, wanted = request.form.get("kind"), request.form.get("value") == "true"
    sentence, position, editor = whole_number("sentence"), whole_number("word"), _editor()
    if sentence is None or position is None or kind not in ("label", "start", "end", "exclude"):
        raise UsageError("a correction needs its kind, its sentence and its word")
    if kind == "label":
        editor.set_label(sentence, position, wanted)
        return _said(f"Marked as {'emphatic' if wanted else 'not emphatic'}.")
    if kind != "exclude":
        editor.move_boundary(sentence, position, kind, seconds("value"))
        return _said(f"Moved the {kind} to {seconds('value'):.3f} s.")
    if wanted:
        editor.exclude(sentence)
        return _said("Excluded the sentence.")
    exclusions = db().sql(
        "select correction_id from corrections where kind = 'exclude' and sentence_id = %s",
        [sentence],
        run=chosen_run(),
    )
    if not (ids := [each for (each,) in exclusions]):
        raise EmphoraError("The sentence is not excluded, or only with others: see the Corrections page.")
    editor.undo(ids)
    return _said("The sentence is included again.")


@pages.post("/corrections/undo")
def undo() -> ResponseReturnValue:
    """Undo the correction that the form names, or else the author's last."""
    if correction := whole_number("correction"):
        _editor().undo(correction)
        return redirect(changed_address(".corrections"), 303)
    ids = _editor().undo()
    query = "select kind, text, passage from corrections where correction_id = %s"
    [(kind, text, passage)] = db().sql(query, ids[:1])
    what = "the exclusion of a sentence" if kind == "exclude" else f"the {kind} of “{text}”"
    return _said(f"Undid {what if len(ids) == 1 else f'{len(ids)} corrections'} in {passage}.")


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


def _said(message: str) -> Response:
    return Response(message, mimetype="text/plain")
