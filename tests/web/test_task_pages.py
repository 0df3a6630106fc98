"""Annotation tasks, as their pages show them."""

import re

import pytest
from browsing import at
from made_up import column
from playwright.sync_api import expect
from tones import OPENING, write_opening

expect.set_options(timeout=20_000)


def test_a_sheet_is_the_same_whatever_the_labels_and_the_others_say(sea, client):
    task = sea.create_task("heard", search='[word="whale"]')

    def sheet():
        return client.ask("/answers", task="heard", author="Bob").text

    before = sheet()
    task.answer(1, {2: "true"}, author="Cy")
    sea.corrections().set_label(1, 1, True)
    sea.use_run("prominence")
    assert "whale" in before and sheet() == before
    assert not re.search("emphatic|italic|score|Cy", before)


@pytest.mark.slow
def test_two_people_answer_a_task_by_keyboard(sea, address, page):
    def start(tab, author):
        tab.goto(at(address, "/tasks"))
        tab.get_by_label("Your name").fill(author)
        tab.get_by_role("button", name="Annotate heard").click()
        expect(tab.locator("#item .chosen")).to_be_visible()

    def press(tab, *keys):
        for key in keys:
            tab.keyboard.press(key)

    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(at(address, "/tasks"))
    page.get_by_label("Name").fill("level")
    page.get_by_role("button", name="Make the task").click()
    expect(page.locator("#message")).to_contain_text("try my_level")
    page.get_by_label("Name").fill("heard")
    page.get_by_role("button", name="Make the task").click()
    expect(page.get_by_label("Your name")).to_be_visible()
    start(page, "Bob")
    other = page.context.new_page()
    start(other, "Bob")

    press(page, " ")
    expect(page.locator(".sounding")).to_be_visible()
    press(page, "ArrowRight", "1", "Enter")
    expect(page.locator(".headway")).to_contain_text("1 of 3 answered")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    [marked] = column(sea, "select word from words where heard")

    # The second tab has not seen that answer, so it is told and shown it.
    press(other, "Enter")
    expect(other.locator("#message")).to_contain_text("changed elsewhere")
    expect(other.locator("[data-mark]")).to_have_text(marked)
    start(other, "Cy")
    expect(other.locator("[data-mark]")).to_have_count(0)
    other.get_by_role("button", name="Nothing to mark").dblclick()
    expect(other.locator(".headway")).to_contain_text("1 of 3 answered")

    start(page, "Bob")
    for number in (2, 3):
        expect(page.locator(".headway")).to_contain_text(f"sentence {number}")
        press(page, "Enter")
    page.get_by_role("link", name="See the agreement").click()
    expect(page.locator("#agreement tbody")).to_contain_text("Bob and Cy")
    expect(page.locator(".disputed")).to_have_text(marked)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert list(sea.task("heard").progress()) == [("Bob", 3, 0), ("Cy", 1, 2)]


@pytest.mark.slow
def test_attached_values_are_shown_and_edited_in_the_reader(sea, address, page):
    sea.annotations("Bob").set("tone", 1, 3, "H*")
    page.set_viewport_size({"width": 390, "height": 700})
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(at(address, "/passages/1?word=3"))
        expect(tab.locator("#word-fields [name=tone]")).to_have_attribute("placeholder", "H*")
    page.locator("#column").select_option("tone")
    expect(page.locator("#text [data-value]")).to_have_text("very")
    for tab, value in ((page, "L*"), (other, "L+H*")):
        tab.keyboard.press("a")
        tab.keyboard.type(value)
        tab.keyboard.press("Enter")
        expect(tab.locator("#word-fields [name=tone]")).to_have_attribute("value", "L*")
    expect(other.locator("#message")).to_contain_text("changed elsewhere")
    expect(page.locator("#text [data-value]")).to_have_attribute("data-value", "L*")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert list(sea.sql("select author, value from annotations order by 1")) == [("Ann", "L*"), ("Bob", "H*")]
    for key, own in (("u", ""), ("r", "L*"), ("u", "")):
        page.keyboard.press(key)
        expect(page.locator("#word-fields [name=tone]")).to_have_attribute("value", own)
    assert list(sea.sql("select author, value from annotations")) == [("Bob", "H*")]


@pytest.mark.slow
def test_a_word_is_mended_in_the_reader_and_taken_back(db, address, page, tmp_path):
    write_opening(tmp_path / "ferry.wav")
    (tmp_path / "ferry.txt").write_text(OPENING.replace("seven", "nine"))
    db.ingest(tmp_path, jobs=1)
    page.set_viewport_size({"width": 390, "height": 700})
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(at(address, "/passages/1?word=5"))
        expect(tab.locator("#about-word")).to_contain_text("nine")
    page.locator('#text [data-word="2"]').click()
    page.keyboard.press("e")
    expect(page.locator("#message")).to_contain_text("Marked")
    page.locator('#text [data-word="5"]').click()
    for tab, said in ((page, "seven"), (other, "eight")):
        tab.keyboard.press("m")
        tab.keyboard.type(said)
        tab.keyboard.press("Enter")
        expect(tab.locator("#text")).to_have_text(OPENING, timeout=90_000)
    expect(other.locator("#message")).to_contain_text("since it was mended")
    expect(page.locator("#about-word")).to_contain_text("seven prominence")
    for key, word in (("u", "nine"), ("r", "seven"), ("u", "nine"), ("r", "seven")):
        page.keyboard.press(key)
        expect(page.locator('#text [data-word="5"]')).to_have_text(word, timeout=90_000)
    assert list(db.sql("select state from corrections")) == [("applied",)]
    page.get_by_role("button", name="Mend", exact=True).click()
    page.get_by_role("button", name="Take back the mend of nine").click()
    expect(page.locator('#text [data-word="5"]')).to_have_text("nine")
