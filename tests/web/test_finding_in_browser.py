"""Searching, saving and plotting in real Chromium, with its back/forward cache on."""

import re
import socket
import time

import numpy as np
import pytest
from browsing import HEARD_RATE, TAP, at, go_back, hear, serving
from made_up import column, recording, store
from playwright.sync_api import expect
from tones import pitch_of

from corpus.experiments.trials import Trial
from corpus.records.passages import Book

pytestmark = pytest.mark.slow

expect.set_options(timeout=20_000)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def soon(condition):
    deadline = time.monotonic() + 6
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_back_shows_new_hits_at_the_old_place(db, address, sized_page):
    page = sized_page
    store(db, recording("The sea is grey. " * 40))
    page.add_init_script(
        "addEventListener('pageshow', (e) => e.persisted && (sessionStorage.cached = 'yes'))"
    )
    page.goto(at(address, "/search?pattern=[word='sea' %26 !corrected]"))
    link = page.locator(".source a").nth(30)
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert place > 300 and fits(page)
    link.click()
    expect(page.locator("#text")).to_be_visible()
    db.corrections("Bo").set_label(31, 122, True)
    go_back(page)
    expect(page.locator("#count")).to_have_text("39 hits")
    assert page.evaluate("sessionStorage.cached") == "yes"
    page.wait_for_load_state()
    assert page.evaluate("scrollY") == place
    page.reload()
    expect(page.locator("#count")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("scrollY") == place


def test_a_pattern_is_picked_kept_and_shown_whole(sea, address, sized_page):
    page = sized_page
    pattern, sql = page.get_by_label("Pattern", exact=True), page.get_by_label("SQL", exact=True)
    page.goto(at(address, "/search"))
    pattern.fill("saw")
    button(page, "emphatic").click()
    button(page, "end of sentence").click()
    button(page, "up to three words").click()
    button(page, "any word").click()
    page.get_by_label("Column", exact=True).select_option("lowercase")
    page.get_by_label("Value").fill("whale")
    button(page, "Add to the last word").click()
    made = 'saw [emphatic] []{0,3} [lowercase=="whale"] </s>'
    expect(pattern).to_have_value(made)
    page.get_by_label("Book", exact=True).fill("tal")
    expect(page.locator("#every-book option")).to_have_attribute("value", "Tales")
    page.get_by_label("Book", exact=True).fill("Tales")

    page.get_by_role("link", name="SQL").click()
    sql.fill("select ")
    page.wait_for_load_state()
    page.get_by_label("Insert a column of words").select_option("prominence")
    page.get_by_role("link", name="Pattern", exact=True).click()
    expect(pattern).to_have_value(made)
    button(page, "Search").click()
    expect(page.locator("mark")).to_have_text("saw very little whale")
    match, cell = (page.locator(each).bounding_box() for each in ("mark", "td.right"))
    assert match["x"] + match["width"] <= cell["x"] + cell["width"] and fits(page)
    expect(button(page, "any word")).to_be_visible()
    page.get_by_role("link", name="SQL").click()
    expect(sql).to_have_value("select prominence")


def test_saving_shows_what_it_will_do_and_does_it_once(sea, address, sized_page):
    page = sized_page
    sea.search("grey").save("mine")
    page.goto(at(address, "/search?sql=select book, passage from words where lowercase = 'grey'"))
    name, start = page.get_by_label("Dataset name"), page.get_by_role("button", name="Save as dataset")
    name.fill("my own")
    start.click()
    expect(page.locator("#message")).to_contain_text("cannot name a dataset")
    expect(name).to_have_value("my own")
    name.fill("mine")
    start.click()
    for said in ("Save as mine@2?", "freeze 3 sentences", "They name 1 passage,", "The name is taken"):
        expect(page.get_by_role("dialog")).to_contain_text(said)

    sea.search("whale").save("mine")  # as another tab might
    button(page, "Save a new version").click()
    expect(page.get_by_role("dialog")).to_contain_text("mine@2 was not saved")
    button(page, "Cancel").click()
    start.click()
    button(page, "Save a new version").dblclick()
    expect(page.locator("h1")).to_have_text("Saved as mine@3")
    page.reload()
    expect(page.locator("#count")).to_have_text("Rows 1 to 1")
    assert column(sea, "select max(version) from datasets") == [3]


def test_failures_and_a_restart_leave_the_page_and_its_input(sea, db_url, page):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    message, sql = page.locator("#message"), page.get_by_label("SQL", exact=True)
    with serving(db_url, "--port", port) as address:
        page.goto(at(address, "/corrections"))
        grid = {"name": "odd.TextGrid", "mimeType": "text/plain", "buffer": b"\0\1"}
        page.locator("[type=file]").set_input_files(grid)
        expect(message).to_contain_text("odd.TextGrid")
        expect(page.get_by_role("heading", level=1)).to_have_text("Corrections")
        page.goto(at(address, "/search?sql=select 1 / (500 - n) from generate_series(1, 600) as n"))
        page.get_by_role("link", name="Download CSV").click()
        expect(message).to_contain_text("division by zero")
    sql.fill("select 'kept'")
    button(page, "Search").click()
    expect(message).to_contain_text("does not answer")
    with serving(db_url, "--port", port) as address:
        button(page, "Search").click()
        expect(message).to_contain_text("was restarted")
        page.context.new_page().goto(address)
        button(page, "Search").click()
        expect(page.get_by_role("cell", name="kept")).to_be_visible()


def test_an_abandoned_query_is_cancelled(sea, address, page):
    def sleeping():
        query = "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
        return sea.connection.execute(query).rowcount

    page.goto(at(address, "/search?sql=select 1"))
    slow = at(address, "/search.csv?sql=select pg_sleep(100)")
    page.locator("a[download]").evaluate("(link, slow) => { link.href = slow; link.click(); }", slow)
    assert soon(sleeping)
    page.get_by_role("link", name="Library").click()
    assert soon(lambda: not sleeping())


def test_every_page_of_an_empty_corpus_says_what_to_do(db, address, sized_page):
    for path in ("/", "/passages", "/genres", "/speakers", "/search", "/runs", "/corrections", "/models"):
        sized_page.goto(at(address, path))
        expect(sized_page.locator("#first-step")).to_contain_text("emphora ingest FOLDER")
        assert fits(sized_page), path


def test_pages_filters_and_comparisons_count_truly(db, address, page):
    page.set_viewport_size({"width": 390, "height": 720})
    words = [f"w{number * 7 % 150}" for number in range(1500)]
    text = " ".join(f"{word}{'.' * (number % 10 == 9)}" for number, word in enumerate(words)).title()
    store(db, recording(text), recording("Facts.", book=Book("Facts", genre="nonfiction")))
    store(db, recording(text, [0.3] * 1500), aligner="slow")
    page.goto(at(address, "/search?sql=select lowercase, count(*) from words group by 1 order by 2 desc"))
    shown = []
    for first in (1, 51, 101):
        expect(page.locator("#count")).to_contain_text(f"Rows {first} to")
        page.wait_for_load_state()
        shown += page.locator(".scrolls td:first-child").all_inner_texts()
        page.get_by_role("link", name="Next").click()
    assert sorted(shown) == sorted(set(words))

    page.goto(at(address, "/?named=fiction"))
    expect(page.locator("#listing a")).to_have_text(["Tales"])
    expect(page.locator("#listing thead")).to_contain_text("Words spoken")
    page.goto(at(address, "/passages/1/runs?a=first&b=slow"))
    expect(page.locator("#differences")).to_contain_text(re.compile(r"On this page:\s*1,200 words"))
    expect(page.locator("#all-differences")).to_contain_text("1,500 words")
    assert fits(page)


def test_experiments_and_comparisons_say_what_they_show(sea, address, page, tmp_path):
    experiment = sea.experiment("trial", {"task": "emphasis", "split": "dev"})
    for model in ("lstm", "cnn"):
        curve = [{"epoch": 1, "W.Acc": 70}]
        experiment.add(Trial({"model": model}, 0, {"W.Acc": 80}, curve, str(tmp_path / model)))
    page.goto(at(address, "/experiment?name=trial"))
    expect(page.locator("#scored-on")).to_contain_text("on dev")
    expect(page.locator(".glossary")).to_contain_text("words labelled right")
    expect(page.locator(".chart circle").first).to_be_visible()

    page.goto(at(address, "/models?model=trial@1: lstm&text=So."))
    expect(page.locator(".answer")).to_contain_text("lstm has moved")
    page.get_by_role("combobox").select_option("trial@1: cnn")
    expect(page.locator(".answer")).to_contain_text("cnn has moved")
    page.wait_for_load_state()
    page.get_by_label("Sentence").fill("Other.")
    expect(page.locator(".answer")).to_have_count(0)

    page.goto(at(address, "/passages/1/runs?a=paper&b=paper"))
    expect(page.locator("[name=a]")).not_to_have_value("paper")
    expect(page.locator("[name=a] [value=paper]")).to_have_attribute("disabled", "")


def test_a_click_on_a_contour_or_a_vowel_plays_it(sea, address, sized_page):
    def hertz(mark):
        box = mark.bounding_box()
        click = lambda: page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)  # noqa: E731
        return np.abs(np.fft.rfft(hear(page, click, 0.3), HEARD_RATE)).argmax()

    page = sized_page
    page.add_init_script(TAP)
    page.goto(at(address, "/search?pattern=saw|grey"))
    page.get_by_role("link", name="Vowels").click()
    expect(page.get_by_role("alert")).to_contain_text("emphora measure --formants")
    page.get_by_role("link", name="Contours").click()
    expect(page.locator(".mark")).to_have_count(2)
    expect(page.locator("#drawn")).to_have_text("These are all the hits.")
    page.locator("figure").scroll_into_view_if_needed()
    assert hertz(page.locator(".mark").last) == pitch_of(8) and fits(page)
    expect(page.locator("#picked a")).to_contain_text("“grey”")
    expect(page.locator("#picked a")).to_have_attribute("href", re.compile("word=9"))

    sea.measure(formants=True, jobs=1)
    page.get_by_role("link", name="Vowels").click()
    expect(page.locator(".mark")).to_have_count(2)
    page.locator("figure").scroll_into_view_if_needed()
    assert hertz(page.locator(".mark").first) == pitch_of(1) and fits(page)
