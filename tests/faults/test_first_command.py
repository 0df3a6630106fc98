"""The first command on a folder creates a server and a schema, and may be killed as it does."""

import signal

import psutil
import pytest
from faults.processes import Command, wait_for

from corpus.db.server import locate

pytestmark = pytest.mark.slow

MOMENTS = {
    "initdb": lambda cluster: (cluster.folder / "pgdata.new/base/1").exists(),
    "start": lambda cluster: cluster.log.exists(),
}


@pytest.mark.parametrize(
    ("moment", "number", "whole_group"),
    [("initdb", signal.SIGKILL, False), ("initdb", signal.SIGINT, True), ("start", signal.SIGKILL, True)],
)
def test_two_commands_take_over_from_one_that_was_stopped(open_folder, moment, number, whole_group):
    cluster = locate(open_folder / "db")
    arguments = ("sql", "select count(*) from words", "--db", cluster.folder)
    with Command(*arguments) as first:
        wait_for(lambda: MOMENTS[moment](cluster) or first.ended)
        first.send(number, whole_group)
        with Command(*arguments) as second, Command(*arguments) as third:
            assert (second.code, second.lines, third.code, third.lines) == (0, [], 0, [])
        assert (first.code, first.lines) in [(-signal.SIGKILL, []), (130, ["Interrupted."])]
    left = sorted(path.name for path in cluster.folder.iterdir())
    assert left == ["control.lock", "pgdata", "server.lock", "server.log"]
    inside = {
        each.pid: each.info["ppid"]
        for each in psutil.process_iter(["cwd", "ppid"])
        if (each.info["cwd"] or "").startswith(str(cluster.folder))
    }
    assert [pid for pid, parent in inside.items() if parent not in inside] == [cluster.pid_file().pid]
