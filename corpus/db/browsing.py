"""What the explorer needs and the views do not have."""

from corpus.db.connection import Connection, scalar

_PRINT = """
    with wanted as (
        select transcript_id, number, char_starts,
            char_starts[1] as start, char_ends[cardinality(char_ends)] as stop
        from store.sentence where id = any(%s)
    ), extent as (
        select min(transcript_id) as transcript_id, min(start) as first, max(stop) as last,
            json_agg(char_starts order by number) as starts, array_agg(stop order by number) as stops
        from wanted
    )
    select substring(document.text from first + 1 for last - first), first, starts, stops
    from extent
    join store.transcript on transcript.id = transcript_id join store.document on document.id = document_id
"""


def read_print(connection: Connection, sentences: list[int]) -> tuple[str, int, list[list[int]], list[int]]:
    """Read the document's text from the first of these sentences to the last.

    Return it with offsets into the document: its own, those of each sentence's tokens, and each one's end.
    """
    [found] = connection.execute(_PRINT, [sentences])
    return found


def read_labelled_speakers(connection: Connection, passage_id: int) -> list[tuple[str, str]]:
    """Read the name and label of each speaker whose turns a passage's texts mark, in a lasting order."""
    query = "select name, label from store.speaker where passage_id = %s and label <> '' order by id"
    return connection.execute(query, [passage_id]).fetchall()


def shown_passages(connection: Connection) -> str:
    """List the ids of the passages that the views show, as the text of an SQL array."""
    return str(scalar(connection, "select array(select passage_id from store.shown)::text"))


def runs_of_passage(connection: Connection, passage_id: int) -> list[str]:
    """Name the passage's alignment and label runs, the oldest first."""
    rows = connection.execute(
        """
        select name from store.run where id in (
            select unnest(array[alignment.run_id, labelling.run_id])
            from store.alignment left join store.labelling on alignment_id = alignment.id
            where passage_id = %s
        )
        order by id
        """,
        [passage_id],
    )
    return [name for (name,) in rows]
