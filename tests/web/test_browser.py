"""Reading, playing, searching and correcting, in real Chromium."""

import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
import soundfile
from browsing import HEARD_RATE, TAP, at, fall_silent, hear, place_of
from made_up import column, recording, store
from playwright.sync_api import expect
from tones import encode, noise, pitch_of, with_audio

from corpus.audio.clips import resampled

pytestmark = pytest.mark.slow

expect.set_options(timeout=20_000)


def word(page, position):
    return page.locator(f'#text [data-word="{position}"]')


def has(name):
    return re.compile(rf"\b{name}\b")


def hertz(samples):
    return np.abs(np.fft.rfft(samples, HEARD_RATE)).argmax()


def test_reading(sea, address, page, chromium, tmp_path):
    page.goto(address)
    expect(page.locator(".histogram")).to_have_count(2)
    page.get_by_role("link", name="Tales").click()
    page.get_by_role("link", name="one", exact=True).click()
    expect(page.locator("#text p")).to_have_text(
        ["We saw very little whale. It was a grey morning.", "Nobody spoke of it again."]
    )
    expect(word(page, 3)).to_have_css("font-weight", "700")
    expect(word(page, 3)).to_have_css("font-style", "italic")
    page.wait_for_load_state()
    for key in ("ArrowRight", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#about-word")).to_contain_text("whale level")
    expect(page.locator(".tier.phones span")).to_have_text(["AH", "AH", "V", "EH", "AH", "AH"])
    expect(page.locator(".wave canvas")).to_be_visible()
    expect(page.locator(".pitch path")).to_be_visible()

    # The address names the word and not the token. It opens again here, and in no other profile.
    shared = page.url
    assert shared.endswith("/passages/1?word=5")
    (tmp_path / "one.wav").unlink()
    page.reload()
    expect(word(page, 5)).to_have_class(has("chosen"))
    expect(page.get_by_role("alert")).to_contain_text("one.wav has moved")
    assert page.context.cookies() == []
    stranger = chromium.new_page()
    assert stranger.goto(shared).status == 403
    expect(stranger.get_by_role("heading")).to_have_text("This explorer is private")


def test_the_clicked_word_plays_in_a_long_mp3(db, address, page, tmp_path):
    rate, minutes = 8000, 20
    quality = {"flags": "+qscale", "global_quality": "700"}
    encode(tmp_path / "long.mp3", noise(minutes * 60, rate), rate, "libmp3lame", **quality)
    # Another decoder says what the file holds, since encoders differ in the delay that they declare.
    samples, _ = soundfile.read(tmp_path / "long.mp3", dtype="float32")
    long = recording("Here is a word. " * 500, [len(samples) / rate / 2000] * 2000)
    store(db, with_audio(long, tmp_path / "long.mp3"))
    page.add_init_script(TAP)
    page.goto(at(address, "/passages/1"))
    # The first crosses from one piece of the recording to the next.
    for position in (1984, 2, 1003):
        [start_s] = column(db, f"select start_s from words where position = {position}")
        heard = hear(page, word(page, position).click, 0.4)
        around = resampled(samples[round((start_s - 0.5) * rate) :][: 2 * rate], rate, HEARD_RATE)
        for part_s in (0, 0.25):
            place_s, likeness = place_of(heard[round(part_s * HEARD_RATE) :][: HEARD_RATE // 8], around)
            assert likeness > 0.8 and place_s - part_s == pytest.approx(0.5, abs=0.02)
        fall_silent(page)


def test_the_highlight_follows_the_voice(sea, address, page):
    page.add_init_script(TAP)
    page.goto(at(address, "/passages/1"))
    page.evaluate(
        """window.marked = new Set();
        new MutationObserver(() => marked.add(document.querySelector("#text .sounding")?.textContent))
            .observe(document.body, { subtree: true, attributeFilter: ["class"] })"""
    )
    heard = hear(page, word(page, 10).click, 1.2)
    assert [hertz(heard[: HEARD_RATE // 2]), hertz(heard[-HEARD_RATE // 3 :])] == [pitch_of(9), pitch_of(10)]
    expect(page.locator("#play")).to_have_text("Play")
    assert page.evaluate("[...marked].filter(Boolean)") == ["morning", "Nobody", "spoke", "of", "it", "again"]
    expect(page.locator("#text .w.chosen")).to_have_text("morning")
    page.keyboard.press("h")
    expect(page.locator(".tier.words .chosen")).to_have_text("again")
    fall_silent(page)
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    alone = hear(page, lambda: page.keyboard.press("w"), 0.5)
    assert np.flatnonzero(alone)[-1] / HEARD_RATE == pytest.approx(0.4, abs=0.002)


def test_searching(sea, address, page):
    page.add_init_script(TAP)
    page.goto(at(address, "/search"))
    page.get_by_label("Pattern").fill('"grey" []')
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text(["grey morning"])
    assert hertz(hear(page, page.get_by_label("Play the hit").click, 0.35)) == pitch_of(8)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "It was a,grey morning,." in download.value.path().read_text(encoding="utf-8")
    page.get_by_label("Dataset name").fill("grey")
    page.get_by_role("button", name="Save as dataset").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("h1")).to_have_text("Saved as grey@1")
    assert [example["text"] for example in sea.dataset("grey").examples()] == ["It was a grey morning."]

    page.get_by_role("link", name="Back to the search").click()
    page.get_by_role("link", name="SQL").click()
    page.get_by_label("SQL", exact=True).fill(
        "select sentence_id, position from words where lowercase = 'it' order by 2"
    )
    page.wait_for_load_state()
    page.keyboard.press("Control+Enter")
    expect(page.locator("mark")).to_have_text(["It", "it"])
    assert hertz(hear(page, page.get_by_label("Play the hit").last.click, 0.35)) == pitch_of(13)
    page.get_by_role("link", name="one").last.click()
    expect(word(page, 14)).to_have_class(has("chosen"))


def test_correcting(sea, address, page):
    def stored(columns):
        return next(iter(sea.sql(f"select {columns} from words where position = 2")))

    page.goto(at(address, "/passages/1?word=2"))
    page.get_by_role("button", name="Flip emphasis").click()
    expect(word(page, 2)).to_have_class(has("emphatic corrected"))
    assert stored("emphatic, corrected") == (True, True)

    expect(page.locator(".tier .corrected")).to_have_text("saw")
    saw = page.locator('.tier [data-word="2"]').bounding_box()
    page.mouse.move(saw["x"] + saw["width"], saw["y"] + 10)
    page.mouse.down()
    page.mouse.move(saw["x"] + saw["width"] * 1.25, saw["y"] + 10, steps=3)
    page.mouse.up()
    expect(word(page, 3)).to_have_class(has("corrected"))
    assert stored("end_s")[0] == pytest.approx(0.9, abs=0.005)

    # Quick presses add up, and the last is taken back.
    for key in "[[[ux":
        page.keyboard.press(key)
    expect(page.locator("#text .excluded")).to_have_text("We saw very little whale.")
    assert stored("start_s, excluded") == (0.38, True)
    page.get_by_role("button", name="Include sentence").click()
    expect(page.locator("#text .excluded")).to_have_count(0)

    page.goto(at(address, '/search?pattern=[corrected %26 emphatic] "very"'))
    expect(page.locator("mark .corrected")).to_have_text(["saw", "very"])
    page.get_by_role("link", name="Corrections").click()
    flip = page.get_by_role("row").filter(has_text="plain → emphatic")
    expect(flip).to_contain_text("Ann")
    flip.get_by_role("button", name="Undo").click()
    expect(flip).to_contain_text("undone by Ann")
    # The word is now longer, so its automatic label is emphatic until its boundaries go back too.
    assert stored("emphatic, level") == (True, 16)
    moves = sea.sql(
        "select correction_id from corrections where kind in ('start', 'end') and state <> 'undone'"
    )
    sea.corrections().undo(number for (number,) in moves)
    assert stored("emphatic") == (False,)


def test_a_site_on_another_port_learns_and_changes_nothing(sea, address, page):
    shared, received = address.partition("?")[0], []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<a href="{shared}passages/1">Look</a>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        Thread(target=neighbour.serve_forever, daemon=True).start()
        page.goto(address)
        page.evaluate(f"location = 'http://127.0.0.1:{neighbour.server_port}/'")
        link = page.get_by_role("link", name="Look")
        link.wait_for()
        neighbour.shutdown()
    assert address.partition("token=")[2] not in "".join(received)
    assert page.evaluate("localStorage.length") == 0
    page.evaluate(
        "(to) => fetch(to, { method: 'POST', mode: 'no-cors', body: new URLSearchParams("
        "'kind=label&sentence=1&word=1&value=true') }).catch(() => {})",
        at(address, "/corrections"),
    )
    assert column(sea, "select count(*) from corrections") == [0]
    link.click()
    page.get_by_role("link", name="Open this page").click()
    expect(word(page, 1)).to_have_text("We")
