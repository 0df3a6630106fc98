"""Ctrl-C at the moments that chance seldom finds."""

import subprocess
import sys

import pytest

_PROGRAM = """
import signal, time, typer
from corpus.commands.main import run

def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)

app = typer.Typer()

@app.command()
def work():
{}
    time.sleep(60)

run(app)
"""
PLACES = {
    "a finaliser": "    type('Garbage', (), {'__del__': ctrl_c})()",
    "a library that makes it another error": "    try: ctrl_c()\n    except BaseException: raise ImportError",
}


@pytest.mark.parametrize("place", PLACES)
def test_ctrl_c_is_neither_lost_nor_a_traceback(place):
    done = subprocess.run([sys.executable, "-c", _PROGRAM.format(PLACES[place])], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"Interrupted.\n")
