"""Save and restore the state of training after an epoch, in one file that is replaced atomically."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import Tensor

from corpus.errors import EmphoraError
from corpus.support.atomic import whole_file
from training.tagger.devices import working_on
from training.tagger.model import save_tensors
from training.tagger.network import Tagger
from training.tagger.optimisers import Optimiser


@dataclass
class History:
    """A row per finished epoch, and the weights of the best one."""

    curve: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best: dict[str, Tensor] = field(default_factory=dict)


def save_checkpoint(path: Path, tagger: Tagger, optimiser: Optimiser, history: History) -> None:
    parts = {"now": tagger.state_dict(), "optimiser": optimiser.state(), "best": history.best}
    tensors = {f"{part}/{name}": tensor for part, each in parts.items() for name, tensor in each.items()}
    with whole_file(path) as draft:
        save_tensors(tensors, draft, {"history": json.dumps([history.curve, history.best_epoch])})


def restore_checkpoint(path: Path, tagger: Tagger, optimiser: Optimiser) -> History:
    parts: dict[str, dict[str, Tensor]] = {"now": {}, "optimiser": {}, "best": {}}
    try:
        with working_on(tagger.device):  # so that a lack of memory is not taken for damage
            with safe_open(path, "pt") as file:
                curve, best_epoch = json.loads(file.metadata()["history"])
                for key in file.keys():  # noqa: SIM118 (no dict)
                    part, _, name = key.partition("/")
                    parts[part][name] = file.get_tensor(key).clone()
            tagger.load_state_dict(parts["now"])
            if not optimiser.fits(parts["optimiser"]):
                began = "cuda or mps" if tagger.device.type == "cpu" else "cpu"
                raise EmphoraError(
                    f"{path} can go on only with --device {began}; or delete it to start again"
                )
            optimiser.restore(parts["optimiser"])
    except (SafetensorError, RuntimeError, ValueError, LookupError, TypeError):
        raise EmphoraError(f"{path} is damaged; delete it to train from the start") from None
    return History(curve, best_epoch, parts["best"])
