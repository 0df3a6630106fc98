"""Emphora as users install it: outside the checkout, with no extra, among files of their own.

The wheel is installed beside links to this environment's libraries, which takes a second.
`installs/test_real.py` does the real thing.
"""

import json
import os
import re
import shlex
import shutil
import socket
import sys
import zipfile
from pathlib import Path

import pytest
from installs.users import PROJECT, ROOT, User, build, link_libraries, run
from made_up import recording, store
from packaging.requirements import Requirement

import corpus
from corpus.ingest.aligning import warm_up
from corpus.ingest.demo import RECORDINGS
from corpus.support.extras import EXTRAS


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build("wheel", tmp_path_factory.mktemp("wheel"))


def install_offline(wheel, folder):
    """A new environment with the wheel and its declared dependencies, and nothing else but pip."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    site = link_libraries(folder, ["pip", *PROJECT["dependencies"]])
    run(folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", wheel)
    return site


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    site = install_offline(wheel, folder)
    # The checkout's compiled aligner saves compiling it. numba knows a source file by its hash.
    warm_up()
    for compiled in ROOT.glob("corpus/**/__pycache__/*.nb[ic]"):
        copy = site / compiled.relative_to(ROOT)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(compiled, copy)
    return folder


def test_the_wheel_holds_every_file_of_the_packages_and_the_licences(wheel):
    held = set(zipfile.ZipFile(wheel).namelist())
    sources = {
        str(path.relative_to(ROOT)).replace("migrations/", "corpus/db/migrations/")
        for package in ("corpus", "training", "migrations")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    about = {name for name in held if ".dist-info/" in name}
    assert held - about == sources | {"cli.py", "emphora.py", "emphora-stubs/__init__.pyi"}
    assert {"LICENSE", "NOTICES.md"} <= {Path(name).name for name in about}


def test_the_notices_account_for_every_data_file(wheel):
    notices = (ROOT / "NOTICES.md").read_text(encoding="utf-8")
    names = zipfile.ZipFile(wheel).namelist()
    folders = {Path(name).parent for name in names if ".dist-info" not in name and not name.endswith(".py")}
    assert [each for each in folders if each.name == "data" and f"`{each}/" not in notices] == []


def test_the_changelogs_latest_release_is_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.findall(r"^## ([0-9.]+)$", changelog, re.MULTILINE)[0] == PROJECT["version"]


@pytest.mark.slow
def test_the_wheel_works_without_torch_among_files_named_like_ours(installed, open_folder):
    variables = {"EMPHORA_DB": str(open_folder / "db"), "PATH": f"{installed}/bin:{os.environ['PATH']}"}
    if (own := Path(sys.prefix, "postgresql/bin")).is_dir():  # where `make` puts conda's
        variables["EMPHORA_PG_BIN"] = str(own)
    User(installed, open_folder / "work", variables).tries_everything(RECORDINGS)


@pytest.fixture(scope="module")
def without_extras(installed, new_database, tmp_path_factory):
    """A user who has a dataset, and models that were trained elsewhere."""
    folder = tmp_path_factory.mktemp("work")
    for name, task in [("saved", "emphasis"), ("segmenter", "boundaries")]:
        about = {"format": 1, "task": task, "model": "bilstm", "files": []}
        (folder / name).mkdir()
        (folder / name / "model.json").write_text(json.dumps(about))
    with new_database() as url, socket.create_server(("127.0.0.1", 0)) as unused:
        with corpus.open(url) as db:
            store(db, *(recording(f"This is {name}.", name=name) for name in "abc"))
            db.create_dataset("talks", of="passages")
        scheduler = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        yield User(installed, folder, {"EMPHORA_DB": url, "SCHEDULER": scheduler})


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("emphora serve", "web"),
        ("emphora train emphasis emphasis --out model", "train"),
        ("emphora train compression google --out model", "train"),
        ("emphora train boundaries talks --out model", "train"),
        ("emphora experiment google", "train"),
        ("emphora experiment segmentation", "train"),
        ("emphora predict saved cli.py", "train"),
        ("emphora evaluate saved emphasis", "train"),
        ("emphora predict segmenter cli.py", "train"),
        ("emphora evaluate segmenter talks", "train"),
        ("emphora import cli.py --segmenter segmenter", "train"),
        ("emphora ingest corpus --scheduler $SCHEDULER", "dask"),
        ("emphora measure --scheduler $SCHEDULER", "dask"),
    ],
)
def test_a_missing_extra_is_named_with_what_to_install(without_extras, installed, command, extra):
    remedy = shlex.split(without_extras.is_advised(command, extra))
    assert remedy[:4] == [str(installed / "bin/python"), "-m", "pip", "install"]
    assert set(map(Requirement, remedy[4:])) == set(map(Requirement, PROJECT["optional-dependencies"][extra]))


def test_every_extra_is_checked_for_library_by_library():
    libraries = {name: len(each) for name, each in PROJECT["optional-dependencies"].items() if name != "dev"}
    assert {name: len(modules.split()) for name, (_, modules) in EXTRAS.items()} == libraries


def test_an_editable_install_is_not_hidden_by_a_folder_called_corpus(tmp_path):
    install_offline(build("editable", tmp_path), tmp_path / "environment")
    user = User(tmp_path / "environment", tmp_path / "work")
    assert user.does("python -c 'import corpus; print(corpus.__file__)'") == f"{ROOT}/corpus/__init__.py\n"
    assert user.does("python -m emphora --version") == f"emphora {PROJECT['version']}\n"
