"""A login role that can only read the views, for SQL that is not to be trusted.

It must be a login of its own: a session that only SET ROLE could set it back from inside a query.
"""

import secrets

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from corpus.db.connection import (
    Connection,
    begin_read_only,
    is_pooled,
    open_session,
    plain_errors,
    scalar,
)
from corpus.db.opening import connect
from corpus.db.outages import first_line
from corpus.db.rights import check_may_read
from corpus.errors import EmphoraError

_LOCK = int.from_bytes(b"emphoraR")
_REFUSAL = "SQL from the browser needs a role that can only read the views"
_ELSEWHERE = "Patterns and `emphora sql` work without it."
_VIEWS = """
    select distinct view.oid, view.oid::regclass::text as name
    from pg_class as view
    join pg_rewrite on ev_class = view.oid
    join pg_depend on (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid)
    join pg_class as used on (refclassid, refobjid) = ('pg_class'::regclass, used.oid)
    where view.relkind = 'v' and used.relnamespace = 'store'::regnamespace
        and (view.relnamespace, view.relowner)
            = (select relnamespace, relowner from pg_class where oid = 'words'::regclass)
"""
_READY = f"""
    select role, password from store.reader join pg_roles on rolname = role
    where not exists (
        select from ({_VIEWS}) as view where not has_table_privilege(pg_roles.oid, view.oid, 'select')
    )
"""
_GRANTS = """
    grant connect on database {1} to {0}; grant usage on schema {2} to {0}; grant select on {3} to {0}
"""
_IS_CONFINED = """
    select not (rolsuper or rolcreaterole or rolcreatedb or rolreplication or rolbypassrls)
        and not exists (select from pg_auth_members where member = pg_roles.oid)
        and not has_schema_privilege('store', 'usage')
    from pg_roles where rolname = session_user
"""


def connect_restricted(url: str) -> Connection:
    """A connection in its read-only transaction. The role is made when it is first needed."""
    with connect(url) as owner, plain_errors():
        schema = scalar(
            owner, "select relnamespace::regnamespace::text from pg_class where oid = 'words'::regclass"
        )
        try:
            role, password = owner.execute(_READY).fetchone() or _make_role(owner, schema)
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise EmphoraError(
                f"{_REFUSAL}, and {owner.info.user} cannot make one ({first_line(error)}).\n"
                f"The corpus's owner needs CREATEROLE for the first such query. {_ELSEWHERE}"
            ) from None
        check_may_read(owner, role, schema)
        login = make_conninfo(url, user=role, password=password, dbname=owner.info.dbname)
        door = (
            "in the pooler, as PgBouncer's auth_query does"
            if is_pooled(owner)
            else "in pg_hba.conf, by password"
        )
    try:
        session = open_session(login)
    except psycopg.OperationalError as error:
        raise EmphoraError(
            f"{_REFUSAL}, and the server does not let {role} in ({first_line(error)}).\n"
            f"Allow it {door}. {_ELSEWHERE}"
        ) from None
    try:
        with plain_errors():
            begin_read_only(session)
            if (user := scalar(session, "select session_user")) != role:
                raise EmphoraError(
                    f"{_REFUSAL}, and the pooler logs {role} in as {user}.\n"
                    f"Use a pool that keeps each client's own user. {_ELSEWHERE}"
                )
            if not scalar(session, _IS_CONFINED):
                raise EmphoraError(
                    f"{_REFUSAL}, and {role} has been given other rights; revoke them.\n{_ELSEWHERE}"
                )
            session.execute("select set_config('search_path', %s, true)", [schema])
    except BaseException:
        session.close()
        raise
    return session


def _make_role(owner: Connection, schema: str) -> tuple[str, str]:
    with owner.transaction():
        # Not the writers' lock, which whoever asks may be holding.
        owner.execute("select pg_advisory_xact_lock(%s)", [_LOCK])
        # Roles belong to the whole server, which may hold several corpora.
        owner.execute(
            "insert into store.reader select %s, %s where not exists (select from store.reader)",
            [f"emphora_reader_{secrets.token_hex(4)}", secrets.token_urlsafe(24)],
        )
        [(name, password)] = owner.execute("select role, password from store.reader")
        role = sql.Identifier(name)
        if not scalar(owner, "select true from pg_roles where rolname = %s", name):
            hashed = owner.pgconn.encrypt_password(password.encode(), name.encode()).decode()
            owner.execute(sql.SQL("create role {} login noinherit password {}").format(role, hashed))
            if scalar(owner, "select current_setting('is_superuser')::bool"):
                owner.execute(sql.SQL("alter role {} set temp_file_limit = '4GB'").format(role))
        views = ", ".join(view for _, view in owner.execute(_VIEWS).fetchall())
        # A pooler may offer the database under another name.
        database = sql.Identifier(scalar(owner, "select current_database()"))
        owner.execute(sql.SQL(_GRANTS).format(role, database, sql.SQL(schema), sql.SQL(views)))
    return name, password
