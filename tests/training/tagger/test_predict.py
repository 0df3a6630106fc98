import io
import json
from xml.etree import ElementTree

import pytest

import training
from corpus import EmphoraError
from training.tagger import inputs

TEXT = "The big cat, near the owl, saw the red dog. The hen\nfed the old fox.\n"


@pytest.fixture
def predict(emphora, models, tmp_path):
    def run(task, content, *options, name="in.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return emphora("predict", models[task], tmp_path / name, *options)

    return run


@pytest.mark.parametrize("content", [TEXT, TEXT.replace("\n", "\r\n").encode("utf-16")])
def test_text_is_compressed_or_marked(predict, content):
    assert predict("compression", content).out == "The cat saw the dog.\nThe hen fed the fox.\n"
    marked = "The *big* cat, near the owl, saw the *red* dog.\nThe hen fed the *old* fox.\n"
    assert predict("emphasis", content).out == marked


def test_standard_input(emphora, models, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"the wet hen\nthe shy fox")))
    assert emphora("predict", models["emphasis"], "--by-line").out == "the *wet* hen\nthe *shy* fox\n"


def test_text_stays_text_in_ssml_and_csv(predict):
    spoken = ElementTree.fromstring(predict("emphasis", "The red <break/> & cat.", "--format", "ssml").out)
    assert "".join(spoken.itertext()).strip() == "The red <break/> & cat."
    assert {each.tag.rpartition("}")[2] for each in spoken.iter()} == {"speak", "s", "emphasis"}
    assert "1,'=1+1," in predict("emphasis", '{"tokens": ["=1+1"]}', "--format", "csv").out


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: "\n\n".join(json.dumps({"Tokens": row, "id": 1}) for row in rows),
        lambda rows: json.dumps([{"tokens": row} for row in rows], indent=1),
        lambda rows: "\n".join(map(json.dumps, rows)),
        lambda rows: json.dumps(rows, indent=1),
    ],
)
def test_given_tokens_come_back_with_a_label_each(predict, layout):
    rows = [["the", "red", "cat", "."], [], ["the", "old", "owl"]]
    found = predict("emphasis", layout(rows), "--format", "json", name="in.jsonl").rows
    assert found == [
        {"tokens": row, "labels": x} for row, x in zip(rows, [[0, 1, 0, 0], [], [0, 1, 0]], strict=True)
    ]


@pytest.mark.parametrize("length", [100, 101, 3001])
def test_a_sentence_of_any_length_is_labelled_to_its_end(models, length):
    tokens = (["the", "red", "cat", "saw", "the", "big", "old", "dog"] * length)[:length]
    (labels,) = training.load_labeller(models["emphasis"]).label_tokens([tokens])
    assert labels == [int(token in ("red", "big", "old")) for token in tokens]


@pytest.mark.parametrize("block", [150, 151, 173])
def test_long_text_is_cut_alike_in_blocks(monkeypatch, block):
    text = 'Dr. Brown paid $5.50 for it. "Stop!" Tom cried.\n\nIt rained (a lot). No.\n' * 30
    at_once = list(inputs.in_sentences(text, "emphasis"))
    monkeypatch.setattr(inputs, "_BLOCK", block)
    assert list(inputs.in_sentences(text, "emphasis")) == at_once


def test_a_text_is_not_taken_for_a_list_of_letters(models):
    with pytest.raises(EmphoraError, match="list of tokens"):
        training.load_labeller(models["emphasis"]).label_tokens(["The", "cat"])


def test_nothing_in_gives_nothing_out_and_bad_input_is_named(predict, emphora, tmp_path):
    assert predict("emphasis", "", "--format", "json").rows == []
    assert "line 2" in predict("emphasis", '{"tokens": ["a"]}\n{"tokens": "a b"}').err
    assert predict("emphasis", '{"text": "\\u001b[32mthe cat\\u0000"}').out == "the cat\n"
    assert "line 2" in predict("emphasis", '["a", "b"]\n["a", ').err
    assert predict("emphasis", TEXT, "--format", "srt").code == 2
    assert "model.json" in emphora("predict", tmp_path, "x.txt").err
