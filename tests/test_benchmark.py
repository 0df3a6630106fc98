"""`benchmarks/everything.py` has an entry for every door. Nothing is timed here."""

import inspect
import re
import shlex
from string import Template

import pytest
import typer.main
from flask import Flask
from timed import floors
from timed.jobs import PARTS

import cli
import training
from corpus import database
from corpus.api import Corpus
from corpus.web.app import PAGES

JOBS = [job for jobs in PARTS.values() for job in jobs]


def commands(group, *path):
    for name, command in group.commands.items():
        yield from commands(command, *path, name) if hasattr(command, "commands") else [(*path, name)]


def test_every_command_is_timed():
    timed = {tuple(shlex.split(job.command)[:length]) for job in JOBS for length in (1, 2)}
    assert set(commands(typer.main.get_command(cli.app))) - timed == set()


def test_every_page_is_timed():
    app = Flask(__name__, static_folder=None)
    for pages in PAGES:
        app.register_blueprint(pages)
    routes = app.url_map.bind("localhost")
    timed = {
        routes.match(re.sub(r"\$\w+", "1", job.page.partition("?")[0]), "POST" if job.form else "GET")[0]
        for job in JOBS
        if job.page
    }
    assert set(app.view_functions) - timed == set()


@pytest.mark.parametrize(("name", "owner"), [("db", Corpus), ("database", database), ("training", training)])
def test_every_call_is_timed(name, owner):
    module = inspect.getmodule(owner).__name__
    own = [key for key, value in inspect.getmembers(owner, inspect.isfunction) if value.__module__ == module]
    public = {key for key in getattr(owner, "__all__", own) if not key.startswith("_")}
    assert public - {key for job in JOBS for key in re.findall(rf"\b{name}\.(\w+)\(", job.call)} == set()


def test_every_floor_exists_and_no_two_results_share_a_place():
    assert all(hasattr(floors, job.floor.partition("(")[0]) for job in JOBS if job.floor)
    assert all(Template(job.command + job.call + job.page).is_valid() for job in JOBS)
    places = [(job.name, door) for job in JOBS for door in ("command", "call", "page") if getattr(job, door)]
    assert len(places) == len(set(places))
