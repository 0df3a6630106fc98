"""The one tagger: a shared encoder, and a softmax head for each task."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from training.data.batches import UNLABELLED, TaggerSentence, padded

if TYPE_CHECKING:
    from training.tagger.lstm import LstmEncoder
    from training.tagger.transformer import TransformerEncoder

_FEATURE_WIDTH = 128


class Tagger(nn.Module):
    """An encoder with a head for each task. Numeric features join both the encoder's input and its output."""

    def __init__(
        self, encoder: "LstmEncoder | TransformerEncoder", classes: Mapping[str, int], features: int
    ) -> None:
        super().__init__()
        self.encoder, self.classes, self.features = encoder, dict(classes), features
        width = encoder.width
        if features:
            self.read_features = nn.Sequential(
                nn.Linear(features, _FEATURE_WIDTH),
                nn.GELU(),
                nn.Linear(_FEATURE_WIDTH, _FEATURE_WIDTH),
                nn.GELU(),
            )
            self.add_features = nn.Linear(_FEATURE_WIDTH, encoder.input_width)
            width += _FEATURE_WIDTH
        self.heads = nn.ModuleDict({task: nn.Linear(width, count) for task, count in classes.items()})

    @property
    def device(self) -> torch.device:
        return next(self.heads.parameters()).device

    def forward(self, batch: Sequence[TaggerSentence], task: str = "main") -> Tensor:
        """Return scores by sentence, token and class."""
        inputs = self.encoder.inputs([sentence.tokens for sentence in batch])
        inputs = {name: self._sent(tensor) for name, tensor in inputs.items()}
        if self.features:
            blank = np.zeros((1, self.features), np.float32)  # an auxiliary task may have none
            rows = [
                blank.repeat(len(each.tokens), 0) if each.features is None else each.features
                for each in batch
            ]
            read = self.read_features(self._sent(torch.from_numpy(padded(rows, 0, np.float32))))
            states = torch.cat([self.encoder(self.add_features(read), **inputs), read], 2)
        else:
            states = self.encoder(None, **inputs)
        scores: Tensor = self.heads[task](states)
        return scores.float()

    def loss(self, batch: Sequence[TaggerSentence], task: str) -> Tensor:
        """Return the cross-entropy, summed over the labelled tokens."""
        labels = self._sent(torch.from_numpy(padded([each.labels for each in batch], UNLABELLED, np.int64)))
        return nn.functional.cross_entropy(self(batch, task).flatten(0, 1), labels.flatten(), reduction="sum")

    def _sent(self, tensor: Tensor) -> Tensor:
        """Copy a tensor to the device, through pinned memory so that a copy to a GPU does not block."""
        device = self.device
        return (
            tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
        )
