"""Emphora as users install it: outside the checkout, with no extra, among files of their own.

By default the wheel is installed beside links to this environment's libraries, which takes a second. For the
real thing, from a wheel and a git URL, as root and as `nobody` (minutes, with downloads), run as root:

    EMPHORA_DATA=... EMPHORA_INSTALL_PYTHON=/usr/bin/python3 pytest tests/test_install.py

Any user must be able to run that Python.
"""

import json
import os
import pwd
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
import zipfile
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path

import pytest
from made_up import recording, store
from packaging.requirements import Requirement

import corpus
from corpus.extras import EXTRAS
from corpus.intake.aligning import warm_up
from corpus.intake.demo import RECORDINGS

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REAL_PYTHON = os.environ.get("EMPHORA_INSTALL_PYTHON")
for_real = pytest.mark.skipif(not REAL_PYTHON, reason="EMPHORA_INSTALL_PYTHON is not set")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(kind, folder):
    run(sys.executable, "-c", f"import hatchling.build as b; b.build_{kind}({str(folder)!r})", cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build("wheel", tmp_path_factory.mktemp("wheel"))


def needed(requirements, extras=("",)):
    """The names of these libraries, and of all that they bring with them."""
    for each in map(Requirement, requirements or ()):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras):
            yield each.name
            yield from needed(distribution(each.name).requires, ("", *each.extras))


def install_offline(wheel, folder):
    """A new environment with the wheel and its declared dependencies, and nothing else but pip."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [site] = folder.glob("lib/python*/site-packages")
    libraries = map(distribution, {"pip", *needed(PROJECT["dependencies"])})
    for top in {each.locate_file(file.parts[0]) for each in libraries for file in each.files}:
        if top.name not in ("..", "__pycache__"):
            (site / top.name).symlink_to(top)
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


@dataclass
class User:
    """Someone at work in a folder of their own, whose files have the names of Emphora's."""

    environment: Path
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    account: dict[str, object] = field(default_factory=dict)

    def __post_init__(self):
        for name in ("cli.py", "corpus/book.txt", "training/__init__.py", "migrations/env.py"):
            (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
            (self.folder / name).write_text(f"raise SystemExit('the user\\'s own {name} was run')\n")

    def shell(self, command):
        variables = {
            name: value for name, value in os.environ.items() if name.startswith(("PIP_", "EMPHORA_PG"))
        }
        variables |= {
            "PATH": f"{self.environment}/bin:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.folder),
        }
        return subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=variables | self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self.account,
        )

    def does(self, command):
        done = self.shell(command)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def tries_everything(self, recordings):
        assert self.shell("python -c 'import torch'").returncode == 1
        assert self.does("emphora --version") == f"emphora {PROJECT['version']}\n"
        assert "words aligned" in self.does("emphora demo")
        shutil.copytree(recordings, self.folder / "corpus/new")
        report = json.loads(self.does("PYTHONPATH=. emphora ingest corpus/new --format json"))
        assert {row["status"] for row in report} == {"stored"}
        aligned = sum(row["aligned"] for row in report)
        assert aligned > 0.95 * sum(row["aligned"] + row["doubtful"] + row["unspoken"] for row in report)
        self.does("python -m emphora label --method prominence")
        script = "import corpus; print(corpus.open().stats()['aligned_words'])"
        assert int(self.does(f'python -c "{script}"')) == aligned

    def is_advised(self, command, extra):
        """The install command that `command` names for its missing extra."""
        done = self.shell(command)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 2), done.stderr
        cause, remedy = done.stderr.splitlines()
        assert cause.startswith("error: ") and f"[{extra}]" in cause
        return remedy


def test_the_wheel_holds_every_file_of_the_packages_and_the_licences(wheel):
    held = set(zipfile.ZipFile(wheel).namelist())
    sources = {
        str(path.relative_to(ROOT)).replace("migrations/", "corpus/db/migrations/")
        for package in ("corpus", "training", "migrations")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    about = {name for name in held if ".dist-info/" in name}
    assert held - about == sources | {"cli.py", "emphora.py"}
    assert {"LICENSE", "NOTICES.md", "wavesurfer-LICENSE.txt"} <= {Path(name).name for name in about}


def test_the_notices_account_for_every_data_file(wheel):
    notices = (ROOT / "NOTICES.md").read_text(encoding="utf-8")
    folders = {Path(name).parent for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert [each for each in folders if each.name in ("data", "vendor") and f"`{each}/" not in notices] == []


def test_the_changelog_opens_with_this_version():
    assert (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split("## ")[1].split()[0] == PROJECT[
        "version"
    ]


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


@for_real
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_a_real_install_serves_root_and_other_users(source, wheel, open_folder, data):
    environment = open_folder / "environment"
    recordings = shutil.copytree(data / "audiobooks/northanger-abbey", open_folder / "recordings")
    run(REAL_PYTHON, "-m", "venv", environment)
    run(environment / "bin/pip", "install", wheel if source == "wheel" else f"git+{ROOT.as_uri()}")

    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    ordinary = User(environment, open_folder / "ordinary", account=account)
    os.chown(ordinary.folder, nobody.pw_uid, nobody.pw_gid)
    assert ordinary.shell(f"touch {environment}/lib/python*/site-packages/corpus/align").returncode == 1
    ordinary.tries_everything(recordings)
    assert list(ordinary.folder.glob(".cache/numba/*/*.nbc")), "every command would compile the aligner"

    root = User(environment, open_folder / "root", {"EMPHORA_DB": str(open_folder / "db")})
    root.tries_everything(recordings)
    root.does(root.is_advised("emphora serve", "web"))
    assert root.shell("timeout 10 emphora serve").stdout.startswith("http://127.0.0.1:")

    # As under `docker run --user`: there is nowhere to keep the compiled aligner.
    if source == "wheel":
        ordinary.variables["HOME"] = "/nonexistent"
        assert "words aligned" in ordinary.does("emphora demo --db homeless")
