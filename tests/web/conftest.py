"""The explorer on a small corpus: through Flask's client, and as a process that Chromium visits."""

from contextlib import closing

import numpy as np
import pytest
import soundfile
from browsing import find_chromium, launch, serving
from made_up import recording, store
from tones import RATE, TEXT, tones, with_audio

from corpus.web.app import create_app
from corpus.web.context import Connections, ExplorerSettings


class LongWords:
    """Stands in for a trained model."""

    task = "emphasis"

    def label_text(self, text):
        tokens = text.replace(".", " .").split()
        return [{"tokens": tokens, "labels": [int(len(token) > 4) for token in tokens]}]


@pytest.fixture
def sea(db, tmp_path):
    """Fifteen words of 0.4 s, but for some that are long, each sounding a tone of its own."""
    seconds = [0.8 if index in (2, 9) else 0.4 for index in range(15)]
    soundfile.write(tmp_path / "one.wav", tones(np.cumsum([0, *seconds])), RATE)
    store(db, with_audio(recording(TEXT, seconds, phones={2: "V EH"}), tmp_path / "one.wav"))
    return db


@pytest.fixture
def loaded():
    """The folders that the explorer has loaded a model from."""
    return []


@pytest.fixture
def client(db_url, loaded):
    """Its `ask` sends the token."""

    def load(folder):
        loaded.append(folder)
        return LongWords()

    with closing(Connections(db_url)) as connections:
        client = create_app(ExplorerSettings(load, db_url, "Ann"), connections, "secret").test_client()

        def ask(path, form=None, /, **arguments):
            method = "GET" if form is None else "POST"
            return client.open(path, method=method, data=form, query_string={"token": "secret", **arguments})

        client.ask = ask
        yield client


@pytest.fixture(scope="module")
def chromium():
    if find_chromium() is None:
        pytest.skip("Chromium is not on PATH; scripts/install-chromium.sh installs it")
    with launch() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """A new browser profile. A script error, a breach of the content policy or a foreign request fails."""
    faults = []
    with closing(chromium.new_context()) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert not faults


@pytest.fixture
def address(db_url):
    """What `emphora serve` prints."""
    with serving(db_url, "--author", "Ann") as printed:
        yield printed


@pytest.fixture(params=[1280, 390], ids=["wide", "narrow"])
def sized_page(request, page):
    """The page at a laptop's width, and at a phone's."""
    page.set_viewport_size({"width": request.param, "height": 720})
    return page
