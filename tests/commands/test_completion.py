"""The Tab key, in real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest

PROMPT = "ready> "


@pytest.fixture
def environment(program, tmp_path):
    (tmp_path / "audiobooks").mkdir()
    return {"HOME": str(tmp_path), "PATH": f"{program.parent}:{os.environ['PATH']}", "TERM": "dumb"}


def read_until(terminal, ending):
    seen = b""
    while ending.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return seen.decode()


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_options_values_and_files(shell, environment, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / f".{shell}rc").write_text(f"PS1='{PROMPT}'\n")
    options = {"env": environment, "cwd": tmp_path}
    subprocess.run([shell, "-c", "emphora --install-completion; exit"], check=True, **options)
    terminal, inside = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], inside)
    with subprocess.Popen([shell, "-i"], start_new_session=True, **streams, **options) as process:
        try:
            read_until(terminal, PROMPT)
            if shell == "zsh":
                os.write(terminal, b"emphora \t\x15")  # its first Tab only loads the completion
            # Ctrl-A goes back to the start of the line, so that it is written to a file and not run.
            os.write(terminal, b"emphora datas\texp\tx aud\t --t\tljs\t\x01echo >line \nexit\n")
            process.wait(60)
        finally:
            process.kill()
            os.close(terminal)
            os.close(inside)
    typed = (tmp_path / "line").read_text().replace("/", "")
    assert typed == "emphora dataset export x audiobooks --to ljspeech\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("--version ing", "ingest"),
        ("ingest --aligner ", "emphora pocketsphinx"),
        ("stats --format ", "table csv json"),
        ("dataset create x --split-by s", "speaker+book speaker sentence"),
        ("dataset create x --of p", "passages"),
        ("train emphasis x --model b", "bilstm"),
        ("train boundaries x --model b", "bilstm boosted"),
        ("evaluate x y --split t", "train test"),
        ("experiment x --split ", "dev test"),
    ],
)
def test_the_values_of_an_option_are_offered(emphora, monkeypatch, typed, offered):
    monkeypatch.setenv("_EMPHORA_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"emphora {typed}")
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ") + 1))
    assert emphora().out.split() == offered.split()
