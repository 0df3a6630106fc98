"""Chinese, Japanese and Thai, whose words are found and read by the libraries of the extra `languages`."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from corpus.text.forms import base_language
from corpus.text.languages.unspaced import chinese, japanese, thai

_HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"


class Unspaced(NamedTuple):
    """A language that is written without spaces between its words."""

    run: re.Pattern[str]  # of its letters
    usual_word: int  # letters; where spaces come this often, they part words already
    cut: Callable[[str], list[str]]
    read: Callable[[str], Sequence[Sequence[str]]]  # a word's IPA phones, for each way to say it
    respell: Callable[[Sequence[str]], Sequence[str | None]] | None = (
        None  # a sentence's words, as said there
    )

    def needs_cutting(self, text: str) -> bool:
        runs = list(self.run.finditer(text))
        spaced = sum(text[run.end() : run.end() + 1] in (" ", "\u3000") for run in runs)
        return 2 * spaced < len(runs) or sum(len(run[0]) for run in runs) > self.usual_word * len(runs)


_MANDARIN = Unspaced(re.compile(f"[{_HAN}]+"), 3, chinese.cut, chinese.read_mandarin)
_LANGUAGES = {
    "zh": _MANDARIN,
    "cmn": _MANDARIN,
    "yue": _MANDARIN._replace(read=chinese.read_cantonese),
    "ja": Unspaced(
        re.compile(f"[{_HAN}\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f]+"),
        3,
        japanese.cut,
        japanese.read,
        japanese.in_kana,
    ),
    "th": Unspaced(re.compile("[\u0e01-\u0e3a\u0e40-\u0e4e]+"), 7, thai.cut, thai.read),
}


def unspaced(code: str) -> Unspaced | None:
    return _LANGUAGES.get(base_language(code))
