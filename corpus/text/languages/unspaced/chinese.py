"""Chinese words from jieba, and their sounds from pypinyin for Mandarin and ToJyutping for Cantonese."""

from contextlib import suppress
from itertools import islice, product

from corpus.support.extras import require
from corpus.text.ipa import is_nucleus, split_phones

_MOST_READINGS = 3


def cut(text: str) -> list[str]:
    require("languages")
    import rjieba

    return list(rjieba.cut(text))


def read_mandarin(word: str) -> list[list[str]]:
    require("languages")
    from pinyin_to_ipa import pinyin_to_ipa
    from pypinyin import Style, pinyin

    syllables = []
    # A longer word has one reading, while a character by itself may have several.
    for choices in pinyin(word, Style.TONE3, heteronym=len(word) == 1, neutral_tone_with_five=True):
        found = []
        for choice in choices:
            with suppress(ValueError):  # a character that it does not know comes back as it is
                found.append(list(pinyin_to_ipa(choice)[0]))
        syllables.append(found)
    return _joined(syllables)


def read_cantonese(word: str) -> list[list[str]]:
    require("languages")
    import ToJyutping

    candidates = ToJyutping.get_ipa_candidates(word)
    return _joined([[_cantonese_phones(each) for each in found[:2]] for _, found in candidates])


def _cantonese_phones(syllable: str) -> list[str]:
    sounds = syllable.rstrip("˥˦˧˨˩")
    phones = split_phones(sounds)
    nucleus = next((index for index, phone in enumerate(phones) if is_nucleus(phone)), -1)
    phones[nucleus] += syllable[len(sounds) :]
    return phones


def _joined(syllables: list[list[list[str]]]) -> list[list[str]]:
    ways = islice(product(*syllables), _MOST_READINGS)
    return [[phone for syllable in way for phone in syllable] for way in ways]
