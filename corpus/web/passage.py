"""The page of one passage's text, its sound, and the close view of a sentence."""

import io

from flask import Blueprint, Response, abort, render_template
from PIL import Image

from corpus.audio.spectrogram import TOP_HZ
from corpus.browse.excerpts import ShownSentence
from corpus.records.timing import Span
from corpus.web import plots
from corpus.web.context import library, page_number, seconds, whole_number

pages = Blueprint("passage", __name__)

_MARGIN_S = 0.3


@pages.get("/passages/<int:passage_id>")
def page(passage_id: int) -> str:
    excerpt = library().excerpt(passage_id, page=page_number(), position=whole_number("word"))
    return render_template("passage.html", excerpt=excerpt, about=excerpt.details)


@pages.get("/passages/<int:passage_id>/audio.wav")
def audio(passage_id: int) -> Response:
    """Serve a stretch of a passage's recording. The address never names a file, so no other can be read."""
    wav = library().audio(passage_id).wav(seconds("start"), seconds("end"))
    return Response(wav, mimetype="audio/wav")


@pages.get("/passages/<int:passage_id>/spectrogram.png")
def spectrogram(passage_id: int) -> Response:
    picture = io.BytesIO()
    shades = library().audio(passage_id).spectrogram(seconds("start"), seconds("end"))
    Image.fromarray(shades).save(picture, "png", compress_level=1)
    return Response(picture.getvalue(), mimetype="image/png")


@pages.get("/parts/sentences/<int:sentence_id>")
def close_view(sentence_id: int) -> str:
    sentence = _sentence(sentence_id)
    span = sentence.span
    return render_template(
        "close_view.html",
        sentence=sentence,
        span=span and Span(max(span.start_s - _MARGIN_S, 0), span.end_s + _MARGIN_S),
        phones=library().segments(sentence, "phones"),
        syllables=library().segments(sentence, "syllables"),
    )


@pages.get("/parts/sentences/<int:sentence_id>/pitch")
def pitch(sentence_id: int) -> str:
    """Draw the pitch, and the formants of what is voiced, to lie over the spectrogram of a stretch."""
    sentence, span = _sentence(sentence_id), Span(seconds("start"), seconds("end"))
    times, hertz = library().pitch(sentence, span)
    voiced = [time for time, value in zip(times, hertz, strict=True) if value > 0]
    return render_template(
        "pitch.html",
        contour=plots.contour(times, hertz, span),
        formants=plots.formant_dots(voiced, library().formants(sentence, voiced), span, TOP_HZ),
        top_hz=TOP_HZ,
    )


def _sentence(sentence_id: int) -> ShownSentence:
    sentence = library().sentence(sentence_id)
    if sentence is None:
        abort(404, f"There is no sentence {sentence_id} in the runs shown. Reload the page.")
    return sentence
