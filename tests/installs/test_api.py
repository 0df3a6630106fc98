"""The API under the product's name."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import corpus
import emphora

ROOT = Path(emphora.__file__).parent


def python(script, folder):
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=variables, capture_output=True, text=True
    )


def test_a_corpus_opens_and_fails_under_either_name(db):
    with emphora.open(db.url) as opened, pytest.raises(emphora.UsageError) as raised:
        assert isinstance(opened, emphora.Corpus)
        assert isinstance(opened.runs(), emphora.Rows)
        opened.search("[").count()
    assert isinstance(raised.value, corpus.EmphoraError)
    assert emphora.open is corpus.open


def test_type_checkers_are_given_the_names_that_exist():
    stub, declared = ast.parse((ROOT / "emphora.pyi").read_text()), {}
    exec(ast.unparse(stub), declared)
    assert sorted(declared["__all__"]) == dir(emphora)
    assert [name for name in dir(emphora) if getattr(emphora, name) is not declared[name]] == []
    assert not hasattr(emphora, "opne")


def test_nothing_is_imported_until_it_is_used(tmp_path):
    script = "import emphora, sys; print({'corpus', 'training', 'psycopg', 'numpy'} & set(sys.modules))"
    assert python(script, tmp_path).stdout == "set()\n"


def test_a_users_module_of_the_same_name_is_named_and_not_run(tmp_path):
    (tmp_path / "training.py").write_text("print('mine')")
    (tmp_path / "corpus").mkdir()  # a folder of data hides nothing
    done = python("import emphora; print(emphora.open.__name__); emphora.train", tmp_path)
    assert done.stdout == "open\n"
    assert done.stderr.endswith("training.py hides Emphora's own package `training`; rename it\n")
