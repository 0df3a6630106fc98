"""Alembic's entry point, for Emphora itself and for the `alembic` command."""

from contextlib import nullcontext

from alembic import context

from corpus.db.migrate import engine
from corpus.db.models import datasets as dataset_models  # noqa: F401 (add their tables to Base)
from corpus.db.models import experiments as experiment_models  # noqa: F401 (add their tables to Base)
from corpus.db.models.passages import Base
from corpus.db.server import resolve

given = context.config.attributes.get("connection")
place = context.get_x_argument(as_dictionary=True).get("db")
with nullcontext(given) if given else engine(resolve(place)).connect() as connection:
    context.configure(
        connection=connection,
        target_metadata=Base.metadata,
        include_schemas=True,
        include_name=lambda name, kind, parents: kind != "schema" or name == Base.metadata.schema,
    )
    with context.begin_transaction():
        context.run_migrations()
