"""What a new version takes over from the one before it."""

from dataclasses import asdict, replace

from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.selection import Selection
from corpus.datasets.splits import SHARES
from corpus.db.connection import Connection
from corpus.db.datasets import holds_unusable, read_name

# Versions of 0.2.0 did not record whether their SQL came from the explorer, so it runs restricted.
_UNKNOWN_SQL_LIMIT_S = 3600


def last_selection(connection: Connection, name: str) -> Selection | None:
    """Find the selection that the next version of `name` starts from, if it has had a version."""
    if (known := read_name(connection, name)) and known.selection:
        return Selection(**known.selection)
    versions = read_versions(connection, name)
    return selection_of(versions[-1]) if versions else None


def selection_of(version: Dataset) -> Selection:
    details = version.details
    if "selection" in details:
        return Selection(**details["selection"])
    # Of the shares, an older version tells only which were zero.
    unfilled = [note for note in details["notes"] if note.startswith("There is nothing in")]
    shares = [
        share if each["sentences"] or each["split"] in "".join(unfilled) else 0
        for each, share in zip(details["splits"], SHARES, strict=True)
    ]
    return Selection(
        details["query"],
        restricted_s=_UNKNOWN_SQL_LIMIT_S if details["query"] else None,
        include_unusable=version.holds == "sentences" and holds_unusable(version.connection, version.id),
        shares=shares,
    )


def carry_over(given: Selection, earlier: Selection) -> tuple[Selection, list[str]]:
    """Fill in what was not given. Also returns the options that were kept, as a user would name them."""
    kept = {name: value for name, value in asdict(earlier).items() if getattr(given, name) is None}
    if given.query is not None:
        kept.pop("restricted_s", None)
        kept.pop("erased", None)
    named = {
        "query": "the query",
        "run": f"--run {earlier.run}",
        "include_unusable": "--include-unusable",
        "columns": f"--columns {','.join(earlier.columns or ())}",
        "clips": "--clips " + " ".join(f"{length:g}" for length in earlier.clips or ()),
        "shares": "--shares " + " ".join(f"{share:g}" for share in earlier.shares or ()),
    }
    if list(earlier.shares or ()) == list(SHARES):
        del named["shares"]
    return replace(given, **kept), [option for name, option in named.items() if kept.get(name)]
