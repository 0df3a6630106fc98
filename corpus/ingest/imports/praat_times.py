"""Move the times of a TextGrid that was made in Praat on an MP3 to where FFmpeg finds the same sounds."""

from dataclasses import replace
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.records.timed import ImportedWord, TimedText
from corpus.records.timing import Phone


def in_corpus_time(timed: TimedText, audio: Path | None) -> tuple[TimedText, list[str]]:
    """Return the words with the corpus's times, and a note if they moved. Other tools' times stay."""
    if audio is None or audio.suffix.lower() != ".mp3" or not timed.duration_s:
        return timed, []
    from corpus.audio.decode import describe, read_blocks
    from corpus.audio.praat import delay_of_grid

    try:
        if (delay_s := delay_of_grid(audio, timed.duration_s)) is None:
            return timed, []
        rate = describe(audio).rate
        duration_s = sum(map(len, read_blocks(audio, rate))) / rate
    except EmphoraError:  # measuring reports a damaged recording, and the words are of use without it
        return timed, []

    def span(start_s: float, end_s: float) -> list[float]:
        return [round(min(max(time_s - delay_s, 0.0), duration_s), 6) for time_s in (start_s, end_s)]

    def moved(word: ImportedWord) -> ImportedWord:
        if word.start_s is None or word.end_s is None:
            return word
        start_s, end_s = span(word.start_s, word.end_s)
        phones = tuple(Phone(phone.symbol, *span(phone.start_s, phone.end_s)) for phone in word.phones)
        return word._replace(start_s=start_s, end_s=end_s, phones=phones)

    note = (
        "it was made in Praat, which decodes MP3 differently, so its times were moved "
        f"{abs(delay_s) * 1000:.0f} ms {'earlier' if delay_s > 0 else 'later'}"
    )
    return replace(timed, words=list(map(moved, timed.words)), duration_s=duration_s), [note]
