"""Drive the system's Firefox over WebDriver BiDi. Playwright drives only a build of its own."""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

ENTER = "\ue007"
_PATIENCE_S = 30


def find_firefox():
    return next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)


@contextmanager
def launch_firefox(profile, width):
    """Yield a tab of this width, in a new profile."""
    profile.mkdir()
    command = [find_firefox(), "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "log"
    with log.open("w") as written, subprocess.Popen(command, stdout=written, stderr=written) as process:
        try:
            address = _eventually(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), "Firefox's address")
            with connect(f"{address[0]}/session", proxy=None) as socket:
                yield Tab(socket, width)
        finally:
            process.terminate()


class Tab:
    """Clicks and keys are real input. `errors` has the pages' uncaught script errors."""

    def __init__(self, socket, width):
        self._socket, self._numbers, self.errors = socket, itertools.count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._id = self._call("browsingContext.create", type="tab")["context"]
        self._call("browsingContext.setViewport", context=self._id, viewport={"width": width, "height": 720})

    def open(self, address):
        self._call("browsingContext.navigate", context=self._id, url=address, wait="complete")

    def run(self, expression):
        """Return a plain value of JavaScript, or None if the expression fails."""
        target = {"context": self._id}
        done = self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        return done.get("result", {}).get("value")

    def wait(self, condition):
        """Wait until the page has loaded and an expression is true, and return its value."""
        return _eventually(
            lambda: self.run(f"document.readyState === 'complete' && ({condition})"), condition
        )

    def shows(self, selector, text):
        self.wait(f"document.querySelector({json.dumps(selector)}).textContent.includes({json.dumps(text)})")

    def click(self, selector):
        place = self.wait(
            f"""((element) => {{
                const {{ top, bottom }} = element.getBoundingClientRect();
                scrollBy(0, (top + bottom - innerHeight) / 2);
                const {{ x, y, width, height }} = element.getBoundingClientRect();
                return width && `${{x + width / 2}} ${{y + height / 2}}`;
            }})(document.querySelector({json.dumps(selector)}))"""
        )
        x, y = (round(float(each)) for each in place.split())
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, keys):
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._id, actions=[source])

    def _call(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(2 * _PATIENCE_S))).get("id") != number:
            if answer["params"].get("type") == "javascript" and answer["params"]["level"] == "error":
                self.errors.append(answer["params"]["text"])
        # A script fails while its page is being replaced, and `wait` then tries it again.
        assert answer["type"] == "success" or method == "script.evaluate", answer
        return answer.get("result", {})


def _eventually(found, what):
    deadline = time.monotonic() + _PATIENCE_S
    while not (value := found()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return value
