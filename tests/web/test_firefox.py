"""The main path through the explorer, in Firefox."""

import pytest
from browsing import at
from firefox import ENTER, find_firefox, launch_firefox
from made_up import column

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_firefox(), reason="scripts/install-firefox.sh installs Firefox"),
]


def test_search_correct_go_back_plot_and_save(sea, address, tmp_path):
    with launch_firefox(tmp_path / "profile", 390) as tab:
        tab.open(at(address, "/search"))
        tab.click("[name=pattern]")
        tab.type(f"saw|grey{ENTER}")
        tab.shows("#count", "2 hits")
        assert tab.run("document.documentElement.scrollWidth <= innerWidth")

        tab.click(".source a")
        tab.shows("#about-word", "saw")
        tab.wait("document.querySelector('.spectrogram img').naturalWidth")
        tab.type("e")
        tab.shows("#text .corrected.emphatic", "saw")
        tab.type("]")
        tab.shows("#message", "0.410")
        assert column(sea, "select start_s from words where position = 2 and emphatic") == [0.41]
        tab.run("history.back()")
        tab.shows("mark .corrected", "saw")

        tab.click("[href*='plot=contours']")
        tab.click(".mark")
        tab.shows("#picked", "“saw”")

        tab.click("#save input")
        tab.type(f"mine{ENTER}")
        tab.shows("#to-be-saved", "2 sentences")
        tab.click("#preview .primary")
        tab.shows("h1", "Saved as mine@1")
    assert tab.errors == []
