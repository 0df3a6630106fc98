"""The rights that a corpus needs on a server that somebody else runs."""

from corpus.db.connection import Connection
from corpus.errors import EmphoraError

# The views go in the first schema on the search path, and the tables in a new schema, `store`.
_TO_CREATE = """
    select format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user)
    where not has_database_privilege(current_database(), 'create')
    union all
    select format('GRANT USAGE, CREATE ON SCHEMA %I TO %I;', coalesce(current_schema, 'public'), current_user)
    where has_schema_privilege(current_schema, 'create') is not true
"""
_TO_READ = """
    select format('GRANT CONNECT ON DATABASE %%I TO %%I;', current_database(), %(role)s::name)
    where not has_database_privilege(%(role)s, current_database(), 'connect')
    union all
    select format('GRANT USAGE ON SCHEMA %%s TO %%I;', %(schema)s::regnamespace, %(role)s::name)
    where not has_schema_privilege(%(role)s, %(schema)s::regnamespace, 'usage')
"""
_BECOME_OWNER = """
    select set_config('role', pg_get_userbyid(nspowner), true) from pg_namespace
    where nspname = 'store' and pg_has_role(nspowner, 'usage')
"""


def check_may_create(connection: Connection) -> None:
    """Check that the user may create a corpus in this database."""
    info = connection.info
    problem = f"{info.user} finds no corpus in database {info.dbname}, and may not create one"
    _ask_for(connection.execute(_TO_CREATE).fetchall(), problem)


def check_may_read(connection: Connection, role: str, schema: str) -> None:
    """Check that the restricted role can reach the views. The corpus's owner may have no right to let it."""
    problem = f"the restricted role cannot reach the views, and {connection.info.user} may not let it"
    _ask_for(connection.execute(_TO_READ, {"role": role, "schema": schema}).fetchall(), problem)


def act_as_owner(connection: Connection) -> None:
    """Take the role of the corpus's owner for this transaction, so that it owns what a migration adds."""
    connection.execute(_BECOME_OWNER)


def _ask_for(grants: list[tuple[str, ...]], problem: str) -> None:
    """Name every missing right at once, since each may cost a request to the server's administrator."""
    if grants:
        statements = " ".join(grant for (grant,) in grants)
        raise EmphoraError(f"{problem}\nAsk the database's owner to run this in it: {statements}")
