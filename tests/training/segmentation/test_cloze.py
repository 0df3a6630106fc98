"""The masked language model under the default boundary model."""

import numpy as np
import pytest
import torch
from tiny_encoder import save_tiny_encoder
from transformers import AutoConfig, AutoModelForMaskedLM

from training.data.batches import GAP, TaggerSentence
from training.tagger.cloze import cloze_tagger
from training.tagger.model import Model, load
from training.tagger.optimisers import Optimiser
from training.tagger.settings import Settings

PIECES = [*".?,;-", "so", "well", "be"]
SAID = TaggerSentence(
    ["so", GAP, "well", "be", GAP, "\n", "so"], [0, 2, 0, 0, 1, 0, 0], np.ones((7, 3), np.float32)
)


@pytest.fixture(params=["modernbert", "bert", "roberta", "distilbert"])
def pretrained(request, tmp_path):
    """A language model with random weights, and a new tagger made of it."""
    folder = save_tiny_encoder(tmp_path / "encoder", PIECES)
    sizes = {
        "vocab_size": 5 + len(PIECES),
        "hidden_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
    }
    special = dict.fromkeys(f"{name}_token_id" for name in ("bos", "eos", "cls", "sep")) | {"pad_token_id": 0}
    config = AutoConfig.for_model(
        request.param, initializer_range=0.3, decoder_bias=False, **sizes, **special
    )
    network = AutoModelForMaskedLM.from_config(config).eval()
    network.save_pretrained(folder)
    settings = Settings(model="transformer", encoder=str(folder), cloze=True)
    return network, settings, cloze_tagger(settings, {"main": 4}, 3, [SAID])


def test_it_starts_from_the_odds_that_the_language_model_gives_each_mark(pretrained):
    network, _, tagger = pretrained
    given = tagger.encoder.inputs([SAID.tokens, SAID.tokens * 2])
    stop, question, comma, semicolon = network(given["pieces"][:1, :9]).logits[0, 2, 5:9]
    _, end, own_comma, own_break = tagger.encoder.eval()(None, **given)[0, 1]
    expected = torch.stack([torch.logaddexp(stop, question), semicolon]) - comma
    torch.testing.assert_close(torch.stack([end, own_break]) - own_comma, expected, atol=1e-4, rtol=0)


def test_only_the_top_layers_learn_and_the_saved_model_gives_the_same_answers(pretrained, tmp_path):
    _, settings, tagger = pretrained
    before = {name: weight.clone() for name, weight in tagger.state_dict().items()}
    optimiser = Optimiser(tagger, settings)
    for _ in range(2):
        tagger.loss([SAID], "main").backward()
        optimiser.step(0.5)
    changed = [name for name, weight in tagger.state_dict().items() if not weight.equal(before[name])]
    assert "add_features.weight" in changed and any("layer" in name and ".2." in name for name in changed)
    assert not [name for name in changed if "embeddings" in name or ("layer" in name and ".0." in name)]

    model = Model(tagger, settings, {"task": "boundaries"})
    model.save(tmp_path / "model")
    example = {"tokens": SAID.tokens, "features": SAID.features}
    (expected,), (found,) = (each.probabilities([example]) for each in (model, load(tmp_path / "model")))
    np.testing.assert_array_equal(found, expected)


def test_every_layer_learns_where_the_encoder_has_no_output_layer(pretrained):
    network, settings, _ = pretrained
    network.base_model.save_pretrained(settings.encoder)
    weights = cloze_tagger(settings, {"main": 4}, 3, [SAID]).named_parameters()
    assert all(weight.requires_grad for name, weight in weights if "embeddings" not in name)
