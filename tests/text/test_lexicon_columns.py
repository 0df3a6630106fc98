import pytest

from corpus import EmphoraError
from corpus.text.lexicon import read_lexicon


@pytest.mark.parametrize("lines", ["ʃa,chat\nʃjɛ̃,chien\nlu,loup\n", "ʃ a\tchat\nl u\tloup\n"])
def test_a_lexicon_with_its_phones_first_is_refused(tmp_path, lines):
    (tmp_path / "lexicon.csv").write_text(lines)
    with pytest.raises(EmphoraError, match="put the words first"):
        read_lexicon(tmp_path / "lexicon.csv")


def test_words_may_be_written_in_ipa(tmp_path):
    (tmp_path / "lexicon.txt").write_text("ʃa\tʃ a\nɛɔ\tɛɔ\n")
    assert len(read_lexicon(tmp_path / "lexicon.txt").entries) == 2
