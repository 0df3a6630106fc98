"""Keep the acoustic models that alignment runs use, so that later work can use them too."""

from collections.abc import Iterable

from corpus.db.connection import Connection, scalar
from corpus.records.learnt import NAME_DIGITS, LearntModel


def write_model(connection: Connection, model: LearntModel, content: bytes) -> None:
    query = "insert into store.acoustic_model values (%s, %s, %b::text[]) on conflict do nothing"
    connection.execute(query, [model.digest, content, list(model.recordings)])


def read_model_content(connection: Connection, digest: str) -> bytes | None:
    content: bytes | None = scalar(
        connection, "select content from store.acoustic_model where digest = %s", digest
    )
    return content


def write_studied(connection: Connection, keys: Iterable[str], digest: str) -> None:
    """Note the recordings that a model was learnt for, or was found to fit."""
    query = """
        insert into store.studied select distinct unnest(%b::text[]), %s
        on conflict (key) do update set model = excluded.model
    """
    connection.execute(query, [list(keys), digest])


def read_studied(connection: Connection, keys: Iterable[str]) -> dict[str, str]:
    """Return the model's digest for each of these keys that has one."""
    query = "select key, model from store.studied where key = any(%b::text[])"
    return dict(connection.execute(query, [list(keys)]).fetchall())


def models_in_use(connection: Connection, run: str | None) -> dict[str, str]:
    """Return each language's model: that of the named run, or else of its latest current alignment."""
    query = """
        select distinct on (1) parameters ->> 'language', model.digest
        from store.acoustic_model as model
        join store.run on parameters ->> 'model' = model.digest
        join store.alignment on run_id = run.id
        join store.passage on passage.id = passage_id
        where coalesce(run.name = %s, passage.alignment_id = alignment.id)
        order by 1, alignment.id desc
    """
    return dict(connection.execute(query, [run]).fetchall())


def forget_models_of(connection: Connection, recordings: Iterable[str]) -> None:
    """Delete the models that learnt from any of these recordings, which are given by their digests."""
    names = [digest[:NAME_DIGITS] for digest in recordings]
    connection.execute("delete from store.acoustic_model where recordings && %b::text[]", [names])
