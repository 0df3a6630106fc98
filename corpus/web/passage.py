"""The page of one passage's text, its sound, and the close view of a sentence."""

from flask import Blueprint, Response, abort, render_template

from corpus.browse.excerpts import ShownSentence
from corpus.records.timing import Span
from corpus.web import plots
from corpus.web.context import library, page_number, seconds, whole_number

pages = Blueprint("passage", __name__)

_MARGIN_S = 0.3


@pages.get("/passages/<int:passage_id>")
def page(passage_id: int) -> str:
    excerpt = library().excerpt(passage_id, page=page_number(), position=whole_number("word"))
    return render_template(
        "passage.html",
        excerpt=excerpt,
        about=excerpt.details,
        several_speak=len({sentence.speaker for sentence in excerpt.sentences}) > 1,
    )


@pages.get("/passages/<int:passage_id>/audio.wav")
def audio(passage_id: int) -> Response:
    """Serve a stretch of a passage's recording. The address never names a file, so no other can be read."""
    wav = library().audio(passage_id).wav(seconds("start"), seconds("end"))
    return Response(wav, mimetype="audio/wav")


@pages.get("/parts/sentences/<int:sentence_id>")
def close_view(sentence_id: int) -> str:
    sentence, span = _sentence(sentence_id)
    phones = library().phones(sentence_id)
    return render_template("close_view.html", sentence=sentence, span=span, phones=phones)


@pages.get("/parts/sentences/<int:sentence_id>/pitch")
def pitch(sentence_id: int) -> str:
    sentence, span = _sentence(sentence_id)
    if span is None:
        abort(404, "This sentence was not spoken.")
    times, hertz = library().pitch(sentence, span)
    return render_template("pitch.html", contour=plots.contour(times, hertz, span))


def _sentence(sentence_id: int) -> tuple[ShownSentence, Span | None]:
    """The sentence, and the stretch of the recording that is drawn for it."""
    sentence = library().sentence(sentence_id)
    if sentence is None:
        abort(404, f"There is no sentence {sentence_id} in the runs shown. Reload the page.")
    span = sentence.span
    return sentence, span and Span(max(span.start_s - _MARGIN_S, 0), span.end_s + _MARGIN_S)
