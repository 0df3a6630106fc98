"""Freeze the sentences that a search finds."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from corpus.search import Search

if TYPE_CHECKING:
    from corpus.datasets.dataset import Dataset
    from corpus.datasets.preview import DatasetPreview


class SavableSearch(Search):
    """A search whose sentences can be saved as a dataset."""

    def save(
        self,
        name: str,
        *,
        of: str | None = None,
        split_by: str | None = None,
        shares: Sequence[float] | None = None,
        include_unusable: bool | None = None,
        columns: str | Sequence[str] | None = None,
        clips: Sequence[float] | None = None,
        version: int | None = None,
    ) -> "Dataset":
        """Freeze the sentences that have a hit. Options are those of `Corpus.create_dataset`."""
        from corpus.datasets.create import create_from_corpus
        from corpus.datasets.selection import Selection, column_names, search_query

        query = search_query(self._text, asdict(self._filters))
        given = Selection(
            query,
            self.run or "",
            include_unusable,
            shares,
            self._seconds,
            columns=column_names(columns),
            clips=clips,
        )
        return create_from_corpus(self._connection, self._url, name, given, of, split_by, False, version)

    def preview(self, name: str, *, of: str | None = None) -> "DatasetPreview":
        """Say what `save` would freeze, and under which version. Nothing is stored."""
        from corpus.datasets.preview import preview_dataset
        from corpus.datasets.selection import Selection, search_query

        query = search_query(self._text, asdict(self._filters))
        given = Selection(query, self.run or "", restricted_s=self._seconds)
        return preview_dataset(self._connection, self._url, name, given, of)
