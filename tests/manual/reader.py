"""Someone who types a page's blocks, one after another."""

import ast
import io
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from manual.pages import commands, is_run

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.|(?<=\s)#.*""")
# An experiment runs as it stands, but with one seed. The explorer takes any free port.
_OVERRIDES = {"experiment": ["--seeds", "1"], "serve": ["--port", "0"]}


class Reader:
    """A plain `emphora` command runs in this process, where torch is loaded once; bash runs the rest."""

    def __init__(self, emphora, monkeypatch):
        self.emphora, self.monkeypatch = emphora, monkeypatch
        self.python_names = {"__name__": "__main__"}
        self.printed = ""

    def follow(self, block):
        if block.language == "python":
            assert is_run(f"#{block.code}"), f"{block.place} names a server; mark it `<!-- not run: ... -->`"
            exec(compile("\n" + block.code, block.place, "exec"), self.python_names)
        elif block.language == "sql":
            for query in re.split(r";\n", block.code.strip()):
                self._emphora(block.place, ["sql", query])
        else:
            for command in filter(is_run, commands(block.code)):
                self.printed += self._type(f"{block.place}: {command}", command)

    def _type(self, place, command):
        piped, _, last = command.rpartition(" | ") if command.startswith("echo ") else ("", "", command)
        if not last.startswith("emphora ") or re.search(r"[|&;<>(]", _QUOTED.sub("", last)):
            return self._bash(place, command)
        words = self._bash(place, rf"printf '%s\0' {last}").split("\0")[1:-1]
        words += _OVERRIDES.get(words[0], [])
        if words[0] == "serve":
            return self._serve(place, words)
        return self._emphora(place, words, self._bash(place, piped) if piped else "")

    def _emphora(self, place, words, typed=""):
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        done = self.emphora(*words)
        assert done.code == 0, f"{place}\n{done.err}"
        return done.out

    def _serve(self, place, words):
        with subprocess.Popen(["emphora", *words], stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                assert address.startswith("http://127.0.0.1:"), place
                with build_opener(ProxyHandler({})).open(address) as page:
                    return page.read().decode()
            finally:
                server.send_signal(signal.SIGINT)

    def _bash(self, place, command):
        """Its variables and working folder hold for the next command. `head` may cut a pipe short."""
        state = Path.home() / ".state"
        dump = f"{sys.executable} -S -c 'import os; print(dict(os.environ))' > {state}"
        keeps_state = re.match(r"cd |export |\w+=", command)
        script = f"set -a -e -o pipefail\n{command}\n{dump if keeps_state else ''}"
        done = subprocess.run(
            ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode in (0, 128 + signal.SIGPIPE), f"{place}\n{done.stderr}"
        if keeps_state:
            for name, value in ast.literal_eval(state.read_text()).items() - os.environ.items():
                self.monkeypatch.setenv(name, value)
            self.monkeypatch.chdir(os.environ["PWD"])
        return done.stdout
