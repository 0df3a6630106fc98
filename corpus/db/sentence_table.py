"""Read the view `sentences` as Arrow tables, many passages at a time."""

from collections.abc import Sequence

import pyarrow as pa
from psycopg import sql

from corpus.db.connection import Connection
from corpus.db.word_table import ShownBlock


def read_sentence_table(connection: Connection, blocks: Sequence[ShownBlock], schema: pa.Schema) -> pa.Table:
    """Read the rows of these blocks' passages, in the order of the blocks."""
    query = sql.SQL(
        """
        select {} from sentences where passage_id = any(%(passages)b::int[])
        order by array_position(%(passages)b::int[], passage_id), number
        """
    ).format(sql.SQL(", ").join(map(sql.Identifier, schema.names)))
    passages = list(dict.fromkeys(block.passage_id for block in blocks))
    rows = connection.execute(query, {"passages": passages}, binary=True, prepare=False).fetchall()
    return pa.table(list(map(pa.array, zip(*rows, strict=True), schema.types)), schema=schema)
