"""Adadelta for the LSTMs, as in the paper, and AdamW for a pretrained transformer."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from training.tagger.lstm import LstmEncoder
from training.tagger.network import Tagger
from training.tagger.settings import Settings

_RHO, _EPSILON = 0.95, 1e-6  # Zeiler's
_WARM_UP = 0.1


class Optimiser:
    def __init__(self, tagger: Tagger, settings: Settings) -> None:
        self.weights = [weight for weight in tagger.parameters() if weight.requires_grad]
        self.scheduled = not isinstance(tagger.encoder, LstmEncoder)
        self.parts: list[torch.optim.Optimizer] = []
        if isinstance(tagger.encoder, LstmEncoder):
            table, dense = tagger.encoder.table, self.weights
            # Finding a batch's rows would make a GPU wait for the host, and it has time for them all.
            table.sparse = tagger.device.type == "cpu"
            if table.sparse:
                dense = [weight for weight in dense if weight is not table.weight]
                self.parts.append(RowAdadelta([table.weight], settings.learning_rate))
            self.parts.append(torch.optim.Adadelta(dense, settings.learning_rate, _RHO, _EPSILON))
        else:
            old = [weight for weight in tagger.encoder.parameters() if weight.requires_grad]
            new = [weight for name, weight in tagger.named_parameters() if not name.startswith("encoder.")]
            groups = [
                {"params": old, "peak": settings.learning_rate},
                {"params": new, "peak": tagger.encoder.NEW_LAYERS_RATE},
            ]
            self.parts.append(torch.optim.AdamW(groups, fused=tagger.device.type != "meta"))

    def step(self, progress: float) -> None:
        """Update the weights. `progress` runs from 0 to 1 over the whole training."""
        if self.scheduled:
            torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
            for group in self.parts[0].param_groups:
                group["lr"] = group["peak"] * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        for part in self.parts:
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{weight}.{name}": tensor
            for number, part in enumerate(self.parts)
            for weight, state in part.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def fits(self, tensors: dict[str, Tensor]) -> bool:
        """Tell whether a saved state suits this device. An LSTM's has two parts on a CPU, one on a GPU."""
        return len({key.partition(".")[0] for key in tensors}) == len(self.parts)

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.parts]
        for key, tensor in tensors.items():
            number, weight, name = key.split(".")
            states[int(number)].setdefault(int(weight), {})[name] = tensor
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": state})


class RowAdadelta(torch.optim.Optimizer):
    """Adadelta that touches only the rows of a table that a batch used, with the result of a dense update.

    A step without a gradient only decays a row's two averages, so that can wait until the row is next used.
    """

    def __init__(self, tables: Iterable[Tensor], rate: float) -> None:
        super().__init__(tables, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for table in group["params"]:
            state = self.state[table]
            if not state:
                state |= {"squares": torch.zeros_like(table), "changes": torch.zeros_like(table)}
                state["idle"] = table.new_zeros(len(table), 1)
            sparse = table.grad.coalesce()
            rows, gradient = sparse.indices()[0], sparse.values()
            decay = _RHO ** state["idle"][rows]
            squares = state["squares"].index_select(0, rows).mul_(decay * _RHO)
            squares.addcmul_(gradient, gradient, value=1 - _RHO)
            changes = state["changes"].index_select(0, rows).mul_(decay)
            change = (changes + _EPSILON).div_(squares + _EPSILON).sqrt_().mul_(gradient)
            state["squares"].index_copy_(0, rows, squares)
            state["changes"].index_copy_(0, rows, changes.mul_(_RHO).addcmul_(change, change, value=1 - _RHO))
            state["idle"].add_(1).index_fill_(0, rows, 0)
            table.index_add_(0, rows, change, alpha=-group["lr"])
