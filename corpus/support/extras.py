"""Name the extra that is missing, before an import fails halfway through a command."""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from corpus.errors import EmphoraError

# What each extra of pyproject.toml is for, and the modules that it brings.
EXTRAS = {
    "train": (
        "a model",
        "torch safetensors tokenizers huggingface_hub transformers lightgbm rapidfuzz",
    ),
    "transcribe": ("--transcribe", "torch transformers"),
    "web": ("the explorer", "flask waitress PIL"),
    "tags": ("tagging", "spacy wordfreq"),
    "languages": (
        "Chinese, Japanese or Thai text",
        "rjieba pypinyin pinyin_to_ipa ToJyutping sudachipy sudachidict_small pythainlp",
    ),
    "dask": ("a scheduler", "distributed"),
}


def require(extra: str) -> None:
    purpose, modules = EXTRAS[extra]
    if missing := [name for name in modules.split() if find_spec(name) is None]:
        raise EmphoraError(
            f"{purpose} needs Emphora's extra [{extra}], and {missing[0]} is not installed. Run:\n"
            f"  {install_command(*_arguments_for(extra))}"
        )


def install_command(*arguments: str) -> str:
    """Write the command that installs an extra for this Python, which may be inactive or lack pip."""
    if find_spec("pip") is None:
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *arguments])
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def _arguments_for(extra: str) -> list[str]:
    """List what to install. `emphora[extra]` will not do, since that name is not ours on PyPI."""
    from importlib.metadata import distribution

    installed = distribution("emphora")
    if json.loads(installed.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable"):
        return ["--editable", f"{Path(__file__).parents[2]}[{extra}]"]
    requirements = (line.replace('"', "'").partition(";") for line in installed.requires or ())
    return [name.strip() for name, _, marker in requirements if f"extra == '{extra}'" in marker]
