"""Name the extra that is missing, before an import fails halfway through a command."""

from importlib.util import find_spec

from corpus.errors import EmphoraError

_TRAIN = (
    "torch safetensors tokenizers huggingface_hub transformers matplotlib sklearn lightgbm rapidfuzz".split()
)


def require_train() -> None:
    if missing := [name for name in _TRAIN if find_spec(name) is None]:
        raise EmphoraError(f"{missing[0]} is not installed; run `pip install '.[train]'` in Emphora's folder")
