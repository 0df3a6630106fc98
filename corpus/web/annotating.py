"""What the reader page asks for in order to show and change attached values, and to mend the text."""

from flask import Blueprint, Response, jsonify, render_template, request

from corpus.annotations.attached.editing import Annotations
from corpus.errors import UsageError
from corpus.web.context import chosen_run, db, settings, whole_number

pages = Blueprint("annotating", __name__)

# A `message` to show, and the fields that would `undo` the change if posted to the same address.
Reversible = dict[str, str | dict[str, str]]


@pages.app_template_global()
def annotations() -> Annotations:
    return db().annotations(settings().author, run=chosen_run())


@pages.get("/passages/<int:passage_id>/values")
def values(passage_id: int) -> Response:
    first, last = whole_number("first") or 1, whole_number("last") or 1
    return jsonify(annotations().shown(request.args.get("column", ""), passage_id, first, last))


@pages.post("/values")
def set_value() -> Reversible:
    """Set the author's value, which the page had `seen` as another."""
    form, editor = request.form, annotations()
    column = form.get("column", "")
    value = editor.set(column, *_word(), form.get("value"), seen=form.get("seen") or None)
    return {
        "message": f"{editor.author}'s {column} is now {'empty' if value is None else f'“{value}”'}.",
        "undo": {**form.to_dict(), "value": form.get("seen", ""), "seen": value or ""},
    }


@pages.get("/parts/passages/<int:passage_id>/mends")
def mends(passage_id: int) -> str:
    standing = [row for row in db().mends(passage_id).dicts() if row["state"] != "undone"]
    return render_template("mends.html", rows=standing)


@pages.post("/mends")
def mend() -> Reversible:
    """Mend the text, or take back the mend that `undo` names."""
    if mend_id := whole_number("undo"):
        done = db().undo_mend(mend_id, author=settings().author)
        return {"message": " ".join([f"Took back the mend of “{done.was}”.", *done.notes])}
    text, words = request.form.get("text", ""), whole_number("words") or 1
    done = db().mend(*_word(), text, words=words, author=settings().author)
    return {"message": " ".join([f"{done}.", *done.notes]), "undo": {"undo": str(done.mend_id)}}


def _word() -> tuple[int, int]:
    if not ((sentence := whole_number("sentence")) and (position := whole_number("word"))):
        raise UsageError("name the sentence and the word")
    return sentence, position
