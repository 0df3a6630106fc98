"""Corrections that land on what was meant, the close view, and moving about the Reader, in real Chromium."""

import re

import numpy as np
import pytest
import soundfile
from browsing import HEARD_RATE, TAP, at, hear
from made_up import column, recording, store
from playwright.sync_api import expect
from tones import RATE, TEXT, pitch_of, tones, with_audio
from web.test_browser import has, hertz, word

from corpus.text.sentences import Turn, split_sentences

pytestmark = pytest.mark.slow

NARROW = {"width": 390, "height": 700}


def opened(page, address, position, passage=1):
    page.goto(at(address, f"/passages/{passage}?word={position}"))
    expect(page.locator("#about-word b")).to_be_visible()
    return page


def says(page, text):
    expect(page.locator("#message")).to_contain_text(text)


def end_of(db, position):
    return column(db, f"select end_s from words where passage_id = 1 and position = {position}")[0]


def standing(db):
    return column(db, "select text from corrections where undone_at is null order by correction_id")


def end_handle(page, position, phone=None):
    inner = f'[data-phone="{phone}"]' if phone else ":not(.inner)"
    return page.locator(f'.boundary[data-of="{position}"][data-edge="end"]{inner}')


def grab(page, handle, seconds):
    """Begin to drag a boundary."""
    box, tracks = handle.bounding_box(), page.locator(".tracks")
    scale = tracks.evaluate("(each) => each.offsetWidth / (each.dataset.to - each.dataset.from)")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - 8
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + seconds * scale, y, steps=2)


def test_keys_act_on_the_chosen_word_whatever_plays(sea, address, page):
    page.goto(at(address, "/passages/1"))
    word(page, 2).click()
    page.wait_for_function("() => document.querySelector('#text .sounding')?.dataset.word > 2")
    page.keyboard.press("e")
    says(page, "Marked “saw” as emphatic")

    page.get_by_role("button", name="Flip emphasis").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Stop")
    assert standing(sea) == ["saw"]


def test_a_stale_tab_is_told_and_undoes_only_its_own_work(sea, address, page):
    store(sea, recording("Another passage is here.", name="two"))
    other = opened(page.context.new_page(), address, 2)
    opened(page, address, 2)
    for key in "}}}}}":
        page.keyboard.press(key)
    says(page, "Moved the end of “saw” from 0.840 to 0.850 s")
    other.keyboard.press("}")
    says(other, "has moved from 0.800 to 0.850 s in the meantime")
    expect(word(other, 2)).to_have_attribute("data-end", "0.85")
    other.keyboard.press("u")
    says(other, "nothing to undo")
    other.keyboard.press("}")
    says(other, "from 0.850 to 0.860 s")

    opened(page, address, 1, passage=2).keyboard.press("u")
    says(page, "nothing to undo")
    opened(page, address, 1).keyboard.press("u")
    says(page, "A later correction of it still stands")
    assert end_of(sea, 2) == 0.86 and len(standing(sea)) == 5


def test_undo_and_redo_take_one_step_at_a_time(sea, address, page):
    opened(page, address, 1)
    for key in ("e", "ArrowRight", "e", "x", "x"):
        page.keyboard.press(key)
    says(page, "Included “We saw very little whale.” again")
    for _ in range(4):
        page.keyboard.down("u")  # held
    page.keyboard.up("u")
    expect(page.locator("#text .excluded")).to_have_count(1)
    page.get_by_role("button", name="Undo").dblclick()
    expect(page.locator("#text .excluded")).to_have_count(0)
    for key in "ur":
        page.keyboard.press(key)
    says(page, "Redone: Marked “saw”")
    assert standing(sea) == ["We", "saw"]
    for key in "rr":
        page.keyboard.press(key)
    says(page, "Undone: Excluded")

    page.set_viewport_size(NARROW)
    page.goto(at(address, "/corrections"))
    for shown in ("Ann", "one", "applied", "saw"):
        expect(page.locator("tbody tr").first.get_by_text(shown)).to_be_in_viewport(ratio=1)
    box = page.get_by_role("button", name="Undo").first.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(page.locator("tr.undone")).to_have_count(1)
    page.mouse.click(box["x"] + 9, box["y"] + 9)  # a slow double click
    page.get_by_role("button", name="Redo").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    assert standing(sea) == ["We", "saw"]


def test_drags_outlast_a_redraw_and_go_back_if_they_fail(sea, address, page):
    opened(page, address, 2)
    waiting = []
    page.route(re.compile(r"/parts/sentences/\d+\?"), lambda route: waiting.append(route), times=1)
    with page.expect_request(re.compile(r"/parts/sentences/\d+\?")):
        grab(page, end_handle(page, 1), -0.1)
        page.mouse.up()
    grab(page, end_handle(page, 3, phone=1), 0.1)
    waiting.pop().continue_()
    expect(page.locator(".tier .corrected")).to_have_text(["We", "saw"])
    page.mouse.up()
    says(page, "Moved the boundary V | EH in “very”")
    expect(page.locator(".held")).to_have_count(0)
    [vowel_s] = column(sea, "select start_s from phones where phone = 'EH'")
    assert (end_of(sea, 1), vowel_s) == pytest.approx((0.3, 1.3), abs=0.005)
    expect(page.locator('[data-of="3"][data-phone="2"]')).to_have_attribute("data-start", str(vowel_s))

    before = end_handle(page, 2).bounding_box()
    page.route("**/*", lambda route: route.abort())
    grab(page, end_handle(page, 2), 0.1)
    page.mouse.up()
    says(page, "does not answer")
    expect(page.locator(".held")).to_have_count(0)
    assert end_handle(page, 2).bounding_box() == before


def test_a_key_plays_a_phone_and_an_unspoken_word_has_no_boundary(db, address, page, tmp_path):
    soundfile.write(tmp_path / "one.wav", tones(np.arange(16) * 0.3), RATE)
    spoken = recording(TEXT, [0.6] * 5, phones={0: "W IY"}, statuses={1: "unspoken"})
    store(db, with_audio(spoken, tmp_path / "one.wav"))
    page.add_init_script(TAP)
    opened(page, address, 1)
    page.wait_for_function("() => document.querySelector('.spectrogram img').naturalWidth > 1000")
    expect(page.locator(".formants path").last).to_be_attached()
    expect(page.locator(".tier.phones span").first).to_have_attribute("data-ms", "300")
    for key, tone in (("p", 0), (".", 1)):
        heard = hear(page, lambda key=key: page.keyboard.press(key), 0.4)
        assert hertz(heard) == pitch_of(tone)
        assert np.flatnonzero(heard)[-1] / HEARD_RATE == pytest.approx(0.3, abs=0.002)
    for key in ",<":
        page.keyboard.press(key)
    says(page, "Moved the boundary W | IY in “We” from 0.300 to 0.290 s")
    for key in ("ArrowRight", "["):
        page.keyboard.press(key)
    says(page, "“saw” was not spoken")


def test_playback_and_keys_go_on_past_the_page(db, address, page, tmp_path):
    text = "Here is a word. " * 640
    talk = split_sentences(text, turns=[Turn(0, 15, "A"), Turn(16, len(text), "B")])
    soundfile.write(tmp_path / "one.wav", tones([0, 60]), RATE)
    store(db, with_audio(recording(talk, [0.01] * 2496 + [0.3] * 64), tmp_path / "one.wav"))
    page.set_viewport_size(NARROW)
    opened(page, address, 2500)
    expect(page.locator(".speaker")).to_have_text(["A", "B"])
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('#text .sounding')?.dataset.word > 2501")
    expect(page.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)
    expect(word(page, 2500)).to_have_class(has("chosen"))

    opened(page, address, 2501)
    expect(page.locator(".speaker")).to_have_text(["B"])
    for key in ("ArrowLeft", "ArrowLeft", "e"):
        page.keyboard.press(key)
    says(page, "Marked “a”")
    expect(word(page, 2499)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]


def test_textgrids_go_and_come_without_leaving_the_page(sea, address, page, tmp_path):
    page.goto(at(address, "/corrections?passage=1"))
    here, grid = page.url, tmp_path / "one.TextGrid"
    with page.expect_download() as download:
        page.get_by_role("link", name="Download TextGrid").click()
    assert download.value.suggested_filename == grid.name
    grid.write_text("Not a grid.", encoding="utf-8")
    page.get_by_label("Import a corrected TextGrid").set_input_files(grid)
    says(page, "one.TextGrid")
    edited = download.value.path().read_text(encoding="utf-8").replace("= 0.4\n", "= 0.45\n")
    grid.write_text(edited, encoding="utf-8")
    page.get_by_label("Import a corrected TextGrid").set_input_files(grid)
    expect(page.locator(".notice")).to_contain_text("gave 1 correction")
    expect(page.locator("tbody tr")).to_contain_text(["in Praat"])

    sea.remove("Tales", force=True)
    page.get_by_role("link", name="Download TextGrid").click()
    says(page, "has no labelled passage 1")
    assert page.url == here
