"""A minute and a half of synthetic speech, with its text, to try Emphora on."""

from pathlib import Path

from corpus.db.server import default_folder, locate

RECORDINGS = Path(__file__).with_name("data")


def demo_folder() -> Path:
    """A corpus of its own, so that synthetic speech stays out of the user's statistics and datasets."""
    place = locate(None)
    return (default_folder() if isinstance(place, str) else place.folder) / "demo"
