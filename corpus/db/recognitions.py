"""The texts that recognisers wrote, by the sound of their recordings."""

from corpus.db.connection import Connection, scalar
from corpus.records.recogniser import Recognition
from corpus.records.revisions import content_digest, revision


def write_recognition(connection: Connection, sound: str, recognition: Recognition) -> None:
    """Keep a text, and make it the recording's latest."""
    connection.execute(
        """
        insert into store.recognition (sound, content, text, recogniser, language, chosen_at)
        values (%s, %s, %s, %s, %s, clock_timestamp())
        on conflict (sound, content) do update set chosen_at = excluded.chosen_at
        """,
        [sound, content_digest(revision(None, recognition.digest)), *recognition],
    )


def read_recognitions(connection: Connection, sound: str) -> list[Recognition]:
    """List a recording's recognised texts, starting with the latest."""
    query = """
        select text, recogniser, language from store.recognition where sound = %s order by chosen_at desc
    """
    return list(map(Recognition._make, connection.execute(query, [sound]).fetchall()))


def has_recognitions(connection: Connection) -> bool:
    return bool(scalar(connection, "select exists (select from store.recognition)"))


def has_given_text(connection: Connection, recording: str, sound: str) -> bool:
    """Tell whether a passage shows this recording with words that came from the user's own files."""
    query = """
        select exists (
            select from store.revision
            join store.alignment on alignment.revision_id = revision.id
            join store.passage on passage.alignment_id = alignment.id
            where (recording = %s or sound = %s)
                and not exists (select from store.recognition where content = revision.content)
        )
    """
    return bool(scalar(connection, query, recording, sound))


def read_recognised_texts(connection: Connection) -> dict[int, list[str]]:
    """Return the sentences of each passage that shows a recognised text, by its id."""
    query = """
        select passage_id, array_agg(sentences.text order by number)
        from passages join sentences using (passage_id) where recogniser is not null group by 1
    """
    return dict(connection.execute(query).fetchall())
