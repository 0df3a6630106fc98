"""Run the explorer, open it in Chromium, and record what the browser plays."""

import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from scipy.signal import correlate

HEARD_RATE = 48000

# Whatever a page sends to the loudspeaker also goes to `heard`.
TAP = """
window.heard = [];
async function record(track) {
  for await (const sound of new MediaStreamTrackProcessor({ track, maxBufferSize: 5000 }).readable) {
    const samples = new Float32Array(sound.numberOfFrames);
    sound.copyTo(samples, { planeIndex: 0, format: "f32-planar" });
    sound.close();
    heard.push(...samples);
  }
}
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    if (!this.context.tap) {
      this.context.tap = this.context.createMediaStreamDestination();
      record(this.context.tap.stream.getAudioTracks()[0]);
      const silence = new ConstantSourceNode(this.context, { offset: 0 });  // keeps the tap running
      connect.call(silence, this.context.tap);
      silence.start();
    }
    connect.call(this, this.context.tap);
  }
  return connect.call(this, target);
};
"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def launch():
    """Chromium with its back/forward cache on, as users have it. Playwright would turn that off."""
    options = {"args": ["--disable-gpu"], "ignore_default_args": ["--disable-back-forward-cache"]}
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=find_chromium(), **options)) as browser,
    ):
        yield browser


def go_back(page):
    """Press Back. Playwright's own call waits for a load, which a page from the cache does not have."""
    page.evaluate("history.back()")


@contextmanager
def serving(db, *options):
    """The address that `emphora serve` prints."""
    command = [Path(sys.executable).with_name("emphora"), "serve", "--db", db, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def at(address, path):
    """Another page's address, with the token."""
    origin, token = address.split("/?")
    return f"{origin}{path}{'&' if '?' in path else '?'}{token}"


def hear(page, start_playing, seconds):
    """The first seconds of sound after a call. The page needs `TAP`, and to be silent."""
    size = round(seconds * HEARD_RATE)
    page.evaluate("heard.length = 0")
    start_playing()
    recorded = f"""async () => {{
        const first = () => heard.findIndex((sample) => sample !== 0);
        for (let wait = 0; first() < 0 || heard.length < first() + {size}; wait++) {{
            if (wait > 600) throw new Error("nothing plays");
            await new Promise((resolve) => setTimeout(resolve, 50));
        }}
        return heard.slice(first(), first() + {size}).join();
    }}"""
    return np.array(page.evaluate(recorded).split(","), np.float32)


def fall_silent(page):
    """Stop the sound, and wait for the tap to run empty."""
    page.keyboard.press("Escape")
    page.evaluate(
        """async () => {
            do { heard.length = 0; await new Promise((resolve) => setTimeout(resolve, 150)); }
            while (heard.length < 4800 || heard.some((sample) => sample !== 0));
        }"""
    )


def place_of(heard, samples):
    """Where in the samples the heard ones begin, in seconds, and their correlation there."""
    power = np.concatenate([[0], np.cumsum(np.square(samples, dtype=float))])
    norms = np.sqrt((power[len(heard) :] - power[: -len(heard)] + 1e-9) * np.dot(heard, heard))
    likeness = correlate(samples, heard, "valid", "fft") / norms
    return likeness.argmax() / HEARD_RATE, likeness.max()
