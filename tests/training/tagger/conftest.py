"""A language small enough to learn in a second: adjectives and what stands between commas are deleted."""

import json
import random

import pytest
import torch

import corpus
import training

NOUNS = "cat dog bird fox owl hen ant bee cow elk".split()
ADJECTIVES = "big red old wet shy".split()
VERBS = "saw fed met hid".split()


def made_up_sentence(choose):
    def phrase():
        return [("the", 1), *((choose(ADJECTIVES), 0) for _ in range(choose([0, 1, 2]))), (choose(NOUNS), 1)]

    aside = [(",", 0), ("near", 0), *((word, 0) for word, _ in phrase()), (",", 0)] * choose([0, 1])
    return [*phrase(), *aside, (choose(VERBS), 1), *phrase(), (".", 1)]


@pytest.fixture(scope="package", autouse=True)
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="package")
def toy(new_database, tmp_path_factory):
    """A corpus with the datasets `short` (compression) and `stress` (adjectives are 1), and their exports."""
    folder, choose = tmp_path_factory.mktemp("toy"), random.Random(1).choice
    sentences = [made_up_sentence(choose) for _ in range(500)]
    records = {
        "short": [{"keep": [keep for _, keep in each]} for each in sentences],
        "stress": [{"labels": [int(word in ADJECTIVES) for word, _ in each]} for each in sentences],
    }
    with new_database() as url:
        with corpus.open(url) as db:
            for name, labels in records.items():
                lines = (
                    json.dumps({"tokens": [word for word, _ in each]} | own)
                    for each, own in zip(sentences, labels, strict=True)
                )
                (folder / f"{name}.jsonl").write_text("\n".join(lines))
                db.create_dataset_from_files(name, folder / f"{name}.jsonl").export(folder / name)
            db.dataset("short").export(folder / "short-jsonl", "jsonl")
        yield url, folder


@pytest.fixture(scope="package")
def small():
    return {"width": 24, "vectors": "none", "batch_size": 8, "dropout": 0.1, "epochs": 4}


@pytest.fixture(scope="package")
def models(toy, small):
    _, folder = toy
    training.train("compression", folder / "short", folder / "compressor", **small | {"epochs": 8})
    training.train("emphasis", folder / "stress", folder / "stresser", **small)
    return {"compression": folder / "compressor", "emphasis": folder / "stresser"}


@pytest.fixture(scope="package")
def tiny_encoder(tmp_path_factory):
    """An untrained BERT of one layer, saved as the hub's models are."""
    from tokenizers.implementations import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *",.-", "the", "ne", "##ar", "##s"]
    pieces += NOUNS + ADJECTIVES + VERBS
    BertWordPieceTokenizer({piece: n for n, piece in enumerate(pieces)}).save(str(folder / "tokenizer.json"))
    torch.manual_seed(1)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    return str(folder)
