"""Sentences, words and readings in languages other than English."""

import pytest

from corpus.errors import EmphoraError
from corpus.text import espeak
from corpus.text.identification import doubt_language, sample_text
from corpus.text.ipa import LETTERS, split_phones, to_ipa
from corpus.text.language import find_language
from corpus.text.languages.codes import language_code
from corpus.text.languages.english.dictionary import PHONES
from corpus.text.lexicon import Lexicon, pronounce, read_lexicon
from corpus.text.phone_sets import stand_ins
from corpus.text.sentences import split_sentences

needs_espeak = pytest.mark.skipif(not espeak.version(), reason="espeak-ng is not installed")

FRENCH = "Nous avons pris le train pour aller chez elle, mais il était déjà parti et tout est fermé."
GERMAN = "Wir haben den Zug genommen, um zu ihr zu fahren, aber er war schon weg und alle Läden sind auch zu."
ENGLISH = (
    "We took the train to see her, but it had already left and all of the shops were shut for the night."
)
INVENTED = "Tsùnnika ilorèfte ambikàsi zorùmpa kenùfti olimbrà atsèfo durmìka plomènta skafùri vrindàso."


def sentences(text, code):
    document = split_sentences(text, language=code)
    return " | ".join(" ".join(token.text for token in each.tokens) for each in document.sentences)


def readings(text, code, lexicon=None):
    return pronounce(split_sentences(text, language=code), lexicon or Lexicon(), find_language(code))


def doubt_about(text, code, lexicon):
    document, language = split_sentences(text, language=code), find_language(code)
    return doubt_language([sample_text(document, readings(text, code, lexicon), lexicon, language)], language)


def sounds(ways):
    return [" ".join(phone for word in way.phones for phone in word) for way in ways]


def lexicon_of(tmp_path, text):
    (tmp_path / "words.dict").write_text(text)
    return read_lexicon(tmp_path / "words.dict")


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("de", "Er kam z. B. am 3. Mai.", "Er kam z. B. am 3. Mai ."),
        (
            "de",
            "Es war im 19. Jahrhundert. Er war 19. Dann ging er.",
            "Es war im 19. Jahrhundert . | Er war 19 . | Dann ging er .",
        ),
        ("de", "Äpfel, Birnen usw. Dann kam Dr. Roth.", "Äpfel , Birnen usw. | Dann kam Dr. Roth ."),
        (
            "fr",
            "M. Roy a 10 000 €. Il y en a. Paul l'a vu.",
            "M. Roy a 10 000 € . | Il y en a . | Paul l'a vu .",
        ),
        (
            "cs",
            "Přišel 3. května, např. Jan. Bolel ho krk. Petr ne.",
            "Přišel 3. května , např. Jan . | Bolel ho krk . | Petr ne .",
        ),
        ("ru", "Это А. С. Пушкин, т.е. Поэт. Да.", "Это А. С. Пушкин , т.е. Поэт . | Да ."),
        ("el", "Τι κάνεις; Καλά.", "Τι κάνεις ; | Καλά ."),
        ("hi", "मैं ठीक हूँ। आप कैसे हैं?", "मैं ठीक हूँ । | आप कैसे हैं ?"),
        ("ca", "Un col·legi.", "Un col·legi ."),
        ("it", "Un po' di 'pane' ora.", "Un po' di ' pane ' ora ."),
        ("mis", "ˈkʰa.ta˥˩ t͡ʃãː ə̥ɚ˞", "ˈkʰa.ta˥˩ t͡ʃãː ə̥ɚ˞"),
        ("zh", "我们在银行工作。你好吗？", "我们 在 银行 工作 。 | 你好 吗 ？"),
        ("zh", "我们 在 银行工作 了", "我们 在 银行工作 了"),
        ("ja", "私は東京へ行く。はい。", "私 は 東京 へ 行く 。 | はい 。"),
        ("th", "ผมเรียนที่บ้าน\nแมวกินปลา", "ผม เรียน ที่ บ้าน | แมว กิน ปลา"),
    ],
)
def test_sentences_and_words_follow_the_language(code, text, expected):
    assert sentences(text, code) == expected
    document = split_sentences(text, language=code)
    assert all(text[word.start : word.end] == word.text for word in document.words)


@needs_espeak
@pytest.mark.parametrize(
    ("code", "text", "spoken"),
    [
        ("de", "z. B. am 3. Mai", ["zum", "beispiel", "am", "dritten", "mai"]),
        ("de", "1948 3,5 km", ["neunzehnhundertachtundvierzig", "drei komma fünf", "kilometer"]),
        ("fr", "1er XIXe 10 000 € 21", ["premier", "dix-neuvième", "dix mille", "euros", "vingt-et-une"]),
        ("ru", "3-го 5%", ["третьего", "пять процентов"]),
        ("hi", "१२", ["बारह"]),
    ],
)
def test_numbers_and_abbreviations_are_read_in_the_language(code, text, spoken):
    for ways, expected in zip(readings(text, code), spoken, strict=True):
        assert expected in [way.spoken for way in ways]


@needs_espeak
def test_espeak_gives_phones_stress_and_the_forms_of_connected_speech():
    ((way,),) = readings("Zeiten", "de")
    assert sounds([way]) == ["ts aɪ t ə n"] and way.stress == (None, 1, None, 0, None)
    assert sounds(readings("les amis", "fr")[0]) == ["l e z", "l e"]
    assert sounds(readings("les chats", "fr")[0]) == ["l e"]
    assert sounds(readings("v lese", "cs")[0])[0] == "v"


@needs_espeak
def test_a_line_that_espeak_reads_as_two_does_not_shift_the_others():
    lines = ["eins", "zwei. Drei, vier", "fünf"]
    assert espeak.read_aloud(lines, "de") == [espeak.read_aloud([line], "de")[0] for line in lines]


def test_without_espeak_only_a_word_that_needs_it_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(espeak, "version", lambda: None)
    lexicon = lexicon_of(tmp_path, "hei h e i\n")
    assert sounds(readings("Hei", "fi", lexicon)[0]) == ["h e i"]
    with pytest.raises(EmphoraError, match=r"needs the program espeak-ng.*--lexicon"):
        readings("maailma", "fi", lexicon)


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("mis", "ˈkʰa.ta˥˩ ⁿdãːt͡ʃ", ["kʰ a t a˥˩", "ⁿd ãː t͡ʃ"]),
        ("el", "ɣaiðaɾɔs cjɔlas", ["ɣ a i ð a ɾ ɔ s", "c j ɔ l a s"]),
        ("en-fonipa", "kæt", ["k æ t"]),
        ("mis", "Shàmma nyoɗɛ", ["ʃ a mː a", "ɲ o ɗ ɛ"]),
        ("mn", "байна", ["b a j n a"]),
        ("sa", "कमल", ["k a m a l a"]),
        ("zh", "银行", ["i˧˥ n x a˧˥ ŋ"]),
        ("yue", "香港", ["h œː˥ ŋ k ɔː˧˥ ŋ"]),
        ("ja", "学校は東京", ["ɡ a kː oː", "w a", "t oː kʲ oː"]),
        ("th", "ภาษา", ["pʰ aː˧ s aː˩˩˦"]),
    ],
)
def test_words_that_espeak_does_not_read(code, text, expected):
    assert [sounds(ways)[0] for ways in readings(text, code)] == expected


def test_an_uncertain_spelling_has_several_guesses():
    (ways,) = readings("cena", "mis")
    assert {"tʃ e n a", "s e n a", "k e n a"} <= set(sounds(ways)) and all(way.guessed for way in ways)


def test_an_mfa_dictionary_is_read_as_it_is(tmp_path):
    lexicon = lexicon_of(
        tmp_path,
        "<unk>\t0.99\t0.3\t1.0\t1.0\tspn\nété\t0.2\t0.1\t1.0\t1.0\tɛ t e\nété\t0.99\t0.1\t1.0\t1.0\te t e\n"
        "ete\tə t\nl'\t1.0\tl\nma\tm a˧˥\n",
    )
    summer, bare, elided, toned = readings("Été ete l'été ma", "mis", lexicon)
    assert sounds(summer) == ["e t e", "ɛ t e"] and not summer[0].guessed
    assert (sounds(bare), sounds(elided)[0], sounds(toned)) == (["ə t"], "l e t e", ["m a˧˥"])


def test_a_lexicon_is_put_in_the_notation_of_the_language(tmp_path):
    assert sounds(readings("show", "en", lexicon_of(tmp_path, "show\tʃ ow\n"))[0]) == ["SH OW"]
    ((way,),) = readings("tako", "mis", lexicon_of(tmp_path, "tako T AA1 K OW0\n"))
    assert (sounds([way]), way.stress) == (["t ɑ k oʊ"], (None, 1, None, 0))
    (ways,) = readings("kata", "mis", lexicon_of(tmp_path, "kata\t/kaˈta/, /ˈkat͡sa/\n"))
    assert sounds(ways) == ["k a t a", "k a t͡s a"] and ways[0].stress == (None, 0, None, 1)


@pytest.mark.parametrize(
    "text", ['"chat","ʃ a"\r\n"bon","b ɔ̃"', "chat;0.9;ʃ a\nbon;1E-1;b ɔ̃", "chat ʃa\nbon b ɔ̃"]
)
def test_a_lexicon_from_a_spreadsheet_or_half_spaced_is_the_same(tmp_path, text):
    assert lexicon_of(tmp_path, text).entries == {"chat": (("ʃ", "a"),), "bon": (("b", "ɔ̃"),)}


@pytest.mark.parametrize("heading", ["word,ipa", "Word,Pronunciation", "WORD\tIPA"])
def test_a_lexicons_heading_is_no_entry(tmp_path, heading):
    assert lexicon_of(tmp_path, f"{heading}\nchat,ʃ a").entries == {"chat": (("ʃ", "a"),)}


def test_a_row_without_its_word_is_named(tmp_path):
    with pytest.raises(EmphoraError, match="line 2: the first column has no word"):
        lexicon_of(tmp_path, "chat,ʃ a\n,b ɔ̃")


def test_a_symbol_that_is_not_ipa_is_named(tmp_path):
    with pytest.raises(EmphoraError, match="line 2: '@' is neither IPA nor ARPAbet"):
        lexicon_of(tmp_path, "ʃa ʃ a\nba b @\n")


def test_every_letter_of_ipa_has_stand_ins_whatever_marks_it_has():
    block = [chr(code) for code in range(0x250, 0x2A9)]
    assert [letter for letter in block if not stand_ins(letter)] == []
    for letter in LETTERS:
        for marks in ("", "ː", "ʰ", "ʼ", "\u0303", "\u0325", "\u0329", "ʷˤ", "\u0324˧˥"):
            (phone,) = split_phones(letter + marks)
            assert stand_ins(phone) and set(stand_ins(phone)) <= PHONES


def test_english_phones_stand_in_for_themselves():
    assert {phone: stand_ins(to_ipa(phone)) for phone in PHONES} == {phone: (phone,) for phone in PHONES}


def test_retired_and_local_codes_are_languages():
    assert [language_code(each) for each in ("ajp", "iw", "qaa", "el_fonipa")] == [
        "ajp",
        "he",
        "qaa",
        "el-fonipa",
    ]


@needs_espeak
@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        (FRENCH, "en", ("fr", True)),
        (FRENCH, "de", ("fr", True)),
        (ENGLISH, "cs", ("en", True)),
        ("ผมเรียนภาษาไทยที่บ้าน", "en", ("th", True)),
        (INVENTED, "en", (None, True)),
        (FRENCH, "fr", None),
        (GERMAN, "de", None),
        (ENGLISH, "en", None),
        (INVENTED, "it", None),
        (FRENCH, "mis", None),
    ],
)
def test_a_text_in_another_language_is_noticed(text, code, expected):
    assert doubt_about(text, code, Lexicon()) == expected


def test_only_an_arpabet_lexicon_shows_strange_words_to_be_english(tmp_path):
    for phones, expected in ("ʃ a", (None, True)), ("SH AA", None):
        lexicon = lexicon_of(tmp_path, "".join(f"{word} {phones}\n" for word in INVENTED[:-1].split()))
        assert doubt_about(INVENTED, "en", lexicon) == expected
