"""The one tagger: a shared encoder, and a softmax head for each task."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from corpus.errors import EmphoraError, UsageError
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
        return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def choose_device(name: str | None = None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.lower().partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise UsageError(f"there is no device {name!r}; choose cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise EmphoraError(f"PyTorch finds no device {name}; use --device cpu, or install its CUDA build")
    return torch.device(kind, int(number or 0)) if kind == "cuda" else torch.device(kind)


@contextmanager
def working_on(device: torch.device) -> Iterator[None]:
    """Make `device` the current GPU, so that optimisers and pinned memory do not start the first one."""
    try:
        with torch.cuda.device(device if device.type == "cuda" else -1):
            yield
    except torch.OutOfMemoryError:
        raise EmphoraError(
            f"{device} is out of memory; lower the batch size, or an experiment's --jobs"
        ) from None


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Use bfloat16 where the hardware has it. Its range is float32's, so the loss needs no scaling.

    cuDNN runs an LSTM in float16 all the same. The loss is a sum over words, which keeps gradients in range.
    """
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
