"""Ask the program espeak-ng how words are pronounced."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache

from corpus.errors import EmphoraError
from corpus.text.forms import base_language
from corpus.text.ipa import Consonant, Manner, Vowel, features, split_phones

Words = list[list[str]]  # the IPA phones, with stress marks, of each spoken word

# The languages of espeak-ng 1.51, but for those such as Thai, Hebrew and Burmese that it reads badly. They
# are listed, and not asked of the program, so that none is read in another way because it is missing.
_VOICES = {
    entry.partition("=")[0]: entry.rpartition("=")[2]
    for entry in """af am an ar as az ba be bg bn bpy bs ca cs cv cy da de el eo es et eu fa fi fr ga gd gn
    grc gu haw hi hr ht hu hy hyw ia id io is it jbo ka kk kl kn ko kok ku ky la lb lfn lt ltg lv mi mk ml
    mr ms mt nb nci ne nl nog om or pa pap pl pt qu quc ro ru sd si sk sl smj sq sr sv sw ta te tk tn tr tt ug
    uk ur uz vi pt-br fr-be fr-ch no=nb nn=nb sh=hr cnr=hr arb=ar pes=fa prs=fa kmr=ku swh=sw zsm=ms ekk=et
    lvs=lv npi=ne ory=or uzn=uz""".split()
}
_TONAL = ("vi",)  # their tones are digits, and `ɜ` is the digit 3
# The voices leave some of their ASCII phoneme names unconverted.
_LEFTOVERS = str.maketrans("ε?:SZNXTDAEIOUVYRLBCJKQ@3&g", "ɛʔːʃʒŋχθðɑɛɪɔʊʌøʀɬβçɟɬɣəɜæɡ")


def voice_for(code: str) -> str | None:
    """Return the voice for a language tag, or None if there is none."""
    tag = code.lower()
    if re.match("es-(?!es|gq|ic|ea)(?:[a-z]{2}|419)$", tag):
        return "es-419"
    return _VOICES.get(tag) or _VOICES.get(base_language(tag))


@cache
def version() -> str | None:
    """Return the version of espeak-ng, or None if it is not installed."""
    if not shutil.which("espeak-ng"):
        return None
    said = subprocess.run(["espeak-ng", "--version"], capture_output=True, text=True, check=False).stdout
    return found[0] if (found := re.search(r"\d+\.\d+[\w.-]*", said)) else None


def read_aloud(lines: Sequence[str], voice: str) -> list[Words]:
    """Pronounce each line in one call of the program. A line holds words, and no punctuation."""
    if not lines:
        return []
    if version() is None:
        raise EmphoraError(
            f"reading the language {voice!r} needs the program espeak-ng. Install it "
            "(`apt install espeak-ng`, `brew install espeak-ng`), or give a --lexicon that has every word."
        )
    command = ["espeak-ng", "-q", "-b", "1", "-v", voice, "--ipa", "--sep=_"]
    ended = subprocess.run(command, input="\n".join([*lines, ""]).encode(), capture_output=True, check=False)
    if ended.returncode > 0:
        cause = ended.stderr.decode(errors="replace").strip().split("\n")[0]
        raise EmphoraError(
            f"espeak-ng {version()} cannot read the language {voice!r} ({cause}). "
            "Install a later one, or give a --lexicon that has every word."
        )
    answers = ended.stdout.decode(errors="ignore").split("\n")[:-1]
    if len(lines) == 1:
        return [[] if ended.returncode else _words(" ".join(answers), voice)]
    if ended.returncode or len(answers) != len(lines):  # a line crashed it, or was read as two clauses
        half = len(lines) // 2
        return read_aloud(lines[:half], voice) + read_aloud(lines[half:], voice)
    return [_words(answer, voice) for answer in answers]


def _words(answer: str, voice: str) -> Words:
    answer = re.sub(r"\([\w-]+\)", "", answer)  # it notes where it turns to another language's rules
    if voice in _TONAL:
        answer = re.sub("[0-9ɜ]", "", answer)
    # Danish stød is a quality of the syllable, not a stop before its vowel.
    answer = re.sub("[ʔ?]", "", answer) if voice == "da" else answer
    answer = answer.replace("y", "ɨ") if voice == "ru" else answer
    answer = answer.replace("r.", "ɽ").translate(_LEFTOVERS)
    words = (_phones(re.sub("_+(?=[ʲʰʷː])", "", word)) for word in answer.split())
    return [word for word in words if word]


def _phones(word: str) -> list[str]:
    """Cut a word into phones. Of the program's units, diphthongs, affricates and long sounds stay whole."""
    phones: list[str] = []
    for unit in word.split("_"):
        for index, phone in enumerate(split_phones(unit)):
            if index and features(phones[-1]) == features(phone):
                phones[-1] += "ː" * (phones[-1][-1] != "ː")
            elif index and _joins(phones[-1], phone):
                phones[-1] += phone.lstrip("ˈˌ")
            else:
                phones.append(phone)
    return phones


def _joins(phone: str, following: str) -> bool:
    match features(phone)[-1], features(following)[0]:
        case Vowel(), Vowel():
            return True
        case Consonant(manner=Manner.STOP), Consonant(manner=Manner.FRICATIVE):
            return True
    return False
