"""The tables of phones and of syllables, in which each row also has all the columns of its word.

They are read from the sentences' arrays whole. tests/exports/test_tables.py holds them equal to the views.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from corpus.db.catalogue import read_columns
from corpus.db.connection import Connection
from corpus.db.phones import read_segments
from corpus.db.syllables import read_types
from corpus.db.word_table import ShownBlock, nullable, read_layers, read_word_table, view_schema

_KEYS = ("book", "passage", "speaker", "passage_id", "sentence_id", "position", "word")


class SegmentTable:
    """The table `phones` or `syllables`: the keys, the other columns of its view, and then its word's.

    A column of the word whose name is taken gets the prefix `word_`, as in `word_start_s`.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._unit = connection, name.removesuffix("s")
        self._words, self._layers = view_schema(connection, "words"), read_columns(connection, name)
        own = view_schema(connection, name)
        fields = {each.name: each for each in (*map(own.field, _KEYS), *own)}
        self._word_names = dict(zip(_KEYS, _KEYS, strict=True))
        for field in (each for each in self._words if each.name not in _KEYS):
            renamed = field.name
            while renamed in fields or (renamed != field.name and renamed in self._words.names):
                renamed = f"word_{renamed}"
            fields[renamed], self._word_names[renamed] = field.with_name(renamed), field.name
        self.schema = pa.schema(fields.values())

    def read(self, blocks: Sequence[ShownBlock]) -> pa.Table:
        """Read the rows of some whole passages."""
        words = read_word_table(self._connection, blocks, self._words)
        found = read_segments(self._connection, self._unit, [block.id for block in blocks])
        # Within a sentence, a word's row in the batch lies at one distance from its position.
        distances = np.arange(len(words)) - words["position"].to_numpy()
        by_sentence = dict(zip(words["sentence_id"].to_pylist(), distances.tolist(), strict=True))
        owners = (found.positions + found.spread([by_sentence[s.sentence] for s in found.sentences])).astype(
            int
        )
        ids, places = np.unique(found.types, return_inverse=True)
        columns = {
            name: pa.array(values, self.schema.field(name).type).take(places)
            for name, values in read_types(self._connection, self._unit, ids.tolist()).items()
        }
        columns |= {
            "phone_number": np.arange(len(owners)) + 1 - np.searchsorted(owners, owners),
            "start_s": nullable(found.starts),
            "end_s": nullable(found.ends),
            "duration_s": nullable(np.rint((found.ends - found.starts) * 1e6) / 1e6),  # as the views round it
        }
        columns |= read_layers(self._connection, found.sentences, self._layers)
        columns |= {renamed: words[name].take(owners) for renamed, name in self._word_names.items()}
        return pa.table({name: columns[name] for name in self.schema.names}).cast(self.schema)
