"""Run the Alembic migrations from inside Emphora."""

import psycopg
from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from corpus.db.connection import MIGRATIONS


def engine(url: str) -> Engine:
    """libpq reads the URL, not SQLAlchemy, so it means the same here as in every other connection."""
    return create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url), poolclass=NullPool)


def upgrade(url: str) -> None:
    config = Config(attributes={"url": url})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except DBAPIError as error:
        raise error.orig or error from None
