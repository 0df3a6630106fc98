"""Connect to a corpus, and bring its schema up to date."""

from corpus.db.connection import (
    Connection,
    connect_as_it_is,
    known_schemas,
    plain_errors,
    stored_schema,
    tune_session,
)


def connect(url: str) -> Connection:
    """Return an autocommitting connection, after creating or migrating the schema if that is due."""
    connection = connect_as_it_is(url)
    try:
        with plain_errors():
            tune_session(connection)
            if stored_schema(connection) != known_schemas()[-1]:
                from corpus.db.migrate import upgrade

                upgrade(url)
    except BaseException:
        connection.close()
        raise
    return connection
