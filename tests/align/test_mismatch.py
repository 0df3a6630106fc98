import random
from itertools import pairwise

import numpy as np
import pytest

from corpus.errors import EmphoraError

RATE = 16000


def left_out(printed, alignment):
    return [text for text, word in zip(printed, alignment.words, strict=True) if word.status != "aligned"]


def unmatched_s(alignment):
    return sum(span.end_s - span.start_s for span in alignment.unmatched)


def assert_moved(words, originals, by_s):
    for word, original in zip(words, originals, strict=True):
        assert word.start_s == pytest.approx(original.start_s + by_s, abs=0.08)


def test_words_and_phones_follow_one_another(ferry):
    assert {word.status for word in ferry.words} == {"aligned"}
    for word in ferry.words:
        assert (word.phones[0].start_s, word.phones[-1].end_s) == (word.start_s, word.end_s)
    phones = [phone for word in ferry.words for phone in word.phones]
    assert all(a.start_s < a.end_s <= b.start_s for a, b in pairwise(phones))
    assert any(round(word.start_s * 1000) % 10 for word in ferry.words)


def test_the_audio_chooses_the_reading(lighthouse):
    spoken = dict(zip(lighthouse.printed, lighthouse.words, strict=True))
    assert spoken["112"].spoken == "one hundred twelve"


def test_speech_before_and_inside_the_text_is_unmatched(ferry, lighthouse, aligned):
    notice, aside, cut = lighthouse.samples[: 20 * RATE], lighthouse.samples[-8 * RATE :], ferry.at("He")
    samples = np.concatenate([notice, ferry.samples[:cut], aside, ferry.samples[cut:]])
    printed, alignment = aligned(samples, ferry.text)
    assert left_out(printed, alignment) == []
    index = printed.index("He")
    assert_moved(alignment.words[:index], ferry.words[:index], 20)
    assert_moved(alignment.words[index:], ferry.words[index:], 28)
    assert 22 < unmatched_s(alignment) < 28


def test_text_that_is_not_read_is_unspoken(ferry, lighthouse, aligned):
    text = "CHAPTER XIV\n\n" + ferry.text.replace(
        "He waited", f"[Illustration]\n\n{lighthouse.text}\nHe waited"
    )
    _, alignment = aligned(ferry.samples, text + "\nThis book is in the public domain.")
    assert_moved([word for word in alignment.words if word.status != "unspoken"], ferry.words, 0)
    assert alignment.unmatched == []


def test_single_words_changed_added_and_left_out(ferry, aligned):
    text = ferry.text.replace("passenger", "musician").replace("strong tea", "strong Chinese tea")
    printed, alignment = aligned(ferry.samples, text.replace("old lighthouse", "old"))
    assert left_out(printed, alignment) == ["musician", "Chinese"]
    assert alignment.words[printed.index("Chinese")].status == "unspoken"
    for missing in ("passenger", "lighthouse"):
        word = ferry.words[ferry.printed.index(missing)]
        assert any(
            span.start_s < (word.start_s + word.end_s) / 2 < span.end_s for span in alignment.unmatched
        )


@pytest.mark.parametrize(("takes", "chosen"), [((1, 1), 1), ((0.6, 1), 1), ((1, 0.6), 0), ((1, 1, 0.5), 1)])
def test_the_last_complete_take_is_the_texts(ferry, aligned, takes, chosen):
    start, end = ferry.at("So"), ferry.at("It")
    parts = [np.pad(ferry.samples[start:end][: int((end - start) * take)], (0, RATE // 2)) for take in takes]
    printed, alignment = aligned(
        np.concatenate([ferry.samples[:start], *parts, ferry.samples[end:]]), ferry.text
    )
    assert left_out(printed, alignment) == []
    sentence = slice(printed.index("So"), printed.index("It"))
    assert_moved(alignment.words[sentence], ferry.words[sentence], sum(map(len, parts[:chosen])) / RATE)
    assert unmatched_s(alignment) > 2


def test_music_and_long_silence_stretch_no_word(ferry, aligned):
    time = np.arange(RATE) / RATE
    notes = [
        sum(np.sin(2 * np.pi * k * pitch * time) / k for k in range(1, 7)) for pitch in (220, 277, 330, 196)
    ]
    cut, gap = ferry.at("He"), np.concatenate([*notes * 10, np.zeros(70 * RATE)]) * 0.1
    printed, alignment = aligned(
        np.concatenate([gap, ferry.samples[:cut], gap, ferry.samples[cut:], gap]), ferry.text
    )
    index = printed.index("He")
    assert left_out(printed, alignment) == []
    assert_moved(alignment.words[:index], ferry.words[:index], 110)
    assert_moved(alignment.words[index:], ferry.words[index:], 220)
    assert max(word.end_s - word.start_s for word in alignment.words) < 1.2


def test_a_recording_finds_its_parts_in_a_long_book(ferry, lighthouse, aligned):
    chance = random.Random(0)
    pages = [
        " ".join(chance.choices(ferry.printed + lighthouse.printed, k=15000)) + ".\n\n" for _ in range(3)
    ]
    text = pages[0] + ferry.text + "\n" + pages[1] + lighthouse.text + "\n" + pages[2]
    _, alignment = aligned(np.concatenate([ferry.samples, lighthouse.samples]), text)
    timed = [index for index, word in enumerate(alignment.words) if word.status != "unspoken"]
    second = 30000 + len(ferry.words)
    assert timed == [*range(15000, 15000 + len(ferry.words)), *range(second, second + len(lighthouse.words))]


def test_the_wrong_text_is_a_failure(ferry, lighthouse, aligned):
    with pytest.raises(EmphoraError, match="the text does not match the recording"):
        aligned(ferry.samples, lighthouse.text)


def test_one_short_sentence_is_told_from_another(ferry, aligned):
    samples = ferry.samples[ferry.at("Nobody") : ferry.at("I")]
    assert left_out(*aligned(samples, "Nobody goes to the island before May.")) == []
    with pytest.raises(EmphoraError, match="does not match"):
        aligned(samples, "Nothing had changed in the middle of the room.")


def test_a_word_without_a_reading_is_never_trusted(ferry, aligned):
    printed, alignment = aligned(ferry.samples, ferry.text.replace("gulls", "海鸥"))
    assert left_out(printed, alignment) == ["海鸥"]


def test_the_stock_decoder_times_the_located_words(ferry, lighthouse, aligned):
    samples = np.concatenate([ferry.samples[: 5 * RATE], lighthouse.samples[: lighthouse.at("Nothing")]])
    ours, stock = (
        aligned(samples, lighthouse.text, aligner)[1].words for aligner in ("emphora", "pocketsphinx")
    )
    assert [(word.status, word.spoken) for word in stock] == [(word.status, word.spoken) for word in ours]
    shifts = [abs(a.start_s - b.start_s) for a, b in zip(ours, stock, strict=True) if a.status == "aligned"]
    assert 0 < np.median(shifts) < 0.02
