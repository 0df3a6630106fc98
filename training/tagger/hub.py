"""Files of a pretrained model, from the Hugging Face hub or from a folder."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from corpus.errors import EmphoraError


def pretrained_file(model: str, name: str) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / name).is_file():
            raise EmphoraError(f"{folder} has no {name}; give a folder that `save_pretrained` wrote")
        return folder / name
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # A cached file needs no network, and stays the same from one seed to the next.
        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        cause = str(error).strip().partition("\n")[0][:160]
        raise EmphoraError(
            f"{model} is no file or folder, and the Hugging Face hub gave no {name} for it ({cause})\n"
            "Check the name and the network. Offline, give a local copy, or for an LSTM `--vectors none`."
        ) from None


def hub_revision(model: str) -> dict[str, str] | None:
    """Name the commit of a hub model whose weights were read. A file or a folder has none."""
    from huggingface_hub import try_to_load_from_cache

    if Path(model).expanduser().exists():
        return None
    cached = try_to_load_from_cache(model, "model.safetensors")
    # The cache keeps each commit's files in snapshots/COMMIT.
    return {"name": model, "revision": Path(cached).parent.name} if isinstance(cached, str) else None


def pretrained_weights(model: str) -> Path:
    path = pretrained_file(model, "model.safetensors")
    try:
        with safe_open(path, "numpy"):
            return path
    except SafetensorError:
        raise EmphoraError(f"{path} is cut short or a Git LFS pointer; download it again") from None


def read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception:  # it raises no narrower kind
        raise EmphoraError(f"{path} is damaged; copy or download it again") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # `[SEP]` in a user's text is text
    return tokenizer


def word_pieces(tokenizer: Tokenizer, word: str) -> list[int]:
    """Return the ids of a word's pieces, as it would be split after a space in running text."""
    pieces: list[int] = tokenizer.encode(f" {word}", add_special_tokens=False).ids
    return pieces
