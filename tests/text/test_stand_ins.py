import pytest

from corpus.text.phone_sets import stand_ins


@pytest.mark.parametrize(
    ("phone", "expected"),
    [
        ("r̩", "ER"),
        ("v̩", "UH"),
        ("n̩", "N"),
        ("u̥", "HH"),
        ("l̥", "HH L"),
        ("kʷ", "K W"),
        ("ɲ", "N Y"),
        ("b̥", "P"),
    ],
)
def test_diacritics_that_change_the_sound_change_the_stand_in(phone, expected):
    assert stand_ins(phone) == tuple(expected.split())
