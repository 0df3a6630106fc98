"""Follow the text through a recording, half a minute at a time, finding it again wherever it is lost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from corpus.align.adaptation import Statistics
from corpus.align.boundaries import settle
from corpus.align.locate import index_text, locate
from corpus.align.script import Script
from corpus.align.speech import Placed, Speech, Window, place, word_ranges
from corpus.align.trust import believable

# In frames.
WINDOW = 3000
UNSETTLED = 150  # at a window's end, where the path may yet change
LONGEST_WORD = 500
QUERY = 800
MISSING_SPEECH = 150
ADAPT_EVERY = 12000

WORDS_BEHIND, WORDS_AHEAD = 60, 400


def follow(speech: Speech, script: Script) -> list[Placed]:
    """Words in the order they were heard, which may repeat, jump about the text, or be chance likenesses."""
    word_count = len(script.first_reading)
    text_index = cache(lambda: index_text(script))
    statistics = Statistics()
    adapted_at = -ADAPT_EVERY
    placed: list[Placed] = []
    start = anchor = due = 0
    lost = False
    while True:
        end = start + WINDOW if start + WINDOW + WINDOW // 4 < speech.length else speech.length
        ranges = [(anchor - WORDS_BEHIND, anchor + WORDS_AHEAD), (due - WORDS_BEHIND, due + WORDS_BEHIND)]
        window = Window(start, end, word_ranges(script, *ranges), due, lost, word_count if end == speech.length else -1)
        found = place(speech, script, window)
        trusted = believable(speech, script, found)

        missing = list(_missing(speech, window, trusted))
        if missing and len(window.words) <= word_count:
            ranges += [guess for a, b in missing for guess in locate(text_index(), speech.heard[a:b])]
            # A guess that proves right says that what else is missing lies near it.
            for _ in range(2):
                ranges += [(word.word - WORDS_BEHIND, word.word + WORDS_AHEAD) for word in trusted[:1] + trusted[-1:]]
                words = word_ranges(script, *ranges)
                if len(words) > len(window.words) and any(_missing(speech, window, trusted)):
                    window = replace(window, words=words)
                    found = place(speech, script, window)
                    trusted = believable(speech, script, found)

        if trusted and (start >= adapted_at + ADAPT_EVERY or statistics.frames < WINDOW / 2):
            first_time = not statistics.frames
            statistics.add(speech, settle(speech, script, trusted)[1], fading=0.6)
            adapted_at, transform = start, statistics.transform()
            if first_time:
                speech.use_transform(start, transform)
                found = place(speech, script, window)
                trusted = believable(speech, script, found)
        else:
            first_time = True

        if end == speech.length:
            return placed + found
        kept = [word for word in found if word.end <= end - UNSETTLED]
        placed += kept
        anchor = trusted[-1].word + 1 if trusted else anchor
        if kept:
            due = kept[-1].word + 1
            anchor = min(anchor, due + WORDS_BEHIND) if due < anchor < due + WORDS_AHEAD else anchor
        lost = not kept or kept[-1].end < end - UNSETTLED - LONGEST_WORD
        start = end - UNSETTLED - LONGEST_WORD if lost else kept[-1].end
        if not first_time:
            speech.use_transform(start, transform)


def _missing(speech: Speech, window: Window, trusted: Sequence[Placed]) -> Iterator[tuple[int, int]]:
    """Stretches of the window, none much longer than a query, that hold speech and no trusted word."""
    starts = [window.start, *(word.end for word in trusted)]
    ends = [*(word.start for word in trusted), window.end]
    for start, end in zip(starts, ends, strict=True):
        if end - start > MISSING_SPEECH:
            size = -(-(end - start) // max(1, round((end - start) / QUERY)))
            for at in range(start, end, size):
                if (speech.sound(at, min(at + size, end)) > 0).sum() > MISSING_SPEECH:
                    yield at, min(at + size, end)
