"""The manual's pages, cut into blocks and commands."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
RUNNABLE = ("sh", "python", "sql")

# What no test runs: these lines, a block that reads $EMPHORA_DATA, and one under `<!-- not run: REASON -->`.
# test_text.py checks them against the real commands, options, scripts, extras and make targets.
NOT_RUN = {
    r"(\S*/)?(python3? -m )?pipx? |uv |python3? -m (venv|spacy) |(sudo|conda|brew) ": "installs something",
    r"(curl|wget|git clone) ": "downloads something",
    r"(ssh|sbatch|srun) |(?s:.*)\w://\S": "needs another machine",
    r"(make|source) |(\w+=\S+ )*(\S*/)?pytest ": "is how these tests were started",
    r"(\w+=\S+ )*python (benchmarks|scripts)/": "takes minutes, on data that cannot be shipped",
}

_BLOCK = re.compile(r"^(?:<!-- not run: (.+) -->\n)?( *)```(.*)\n((?:.*\n)*?)\2```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    code: str
    why_not_run: str | None


def read(page):
    return PAGES[page].read_text(encoding="utf-8")


def _needs_data(code):
    return "reads data that cannot be shipped" if "$EMPHORA_DATA" in code else None


def blocks(page, *languages):
    text = read(page)
    return [
        Block(
            f"{PAGES[page].name}:{text.count(chr(10), 0, found.start()) + 1}",
            found[3],
            code,
            found[1] or _needs_data(code),
        )
        for found in _BLOCK.finditer(text)
        if not languages or found[3] in languages
        for code in [re.sub(f"(?m)^{found[2]}", "", found[4])]
    ]


def prose(text):
    return _BLOCK.sub("", text)


def commands(script):
    """Whole commands, as bash tells them apart: one may span lines."""
    pending = ""
    for line in script.splitlines(keepends=True):
        if not pending and line.strip()[:1] in ("", "#"):
            continue
        pending += line
        parsed = subprocess.run(["bash", "-n"], input=pending, capture_output=True, text=True)
        if not parsed.stderr and not line.endswith("\\\n"):
            yield pending.strip()
            pending = ""
    assert not pending, f"bash cannot read {pending}"


def is_run(command):
    return not any(re.match(pattern, command) for pattern in NOT_RUN)
