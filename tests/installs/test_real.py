"""Real installs, with downloads: at the lowest declared versions, on Python 3.12, and on the newest Python.

micromamba supplies the Pythons.
"""

import json
import os
import pwd
import shutil
import subprocess
import sys
import urllib.request
from importlib.metadata import distribution
from pathlib import Path

import pytest
from installs.users import PROJECT, ROOT, User, build, run
from packaging.requirements import Requirement
from segmentation.test_segmenter import meeting, write
from tiny_encoder import save_tiny_encoder

from corpus.ingest.demo import RECORDINGS

pytestmark = pytest.mark.slow

UV = (sys.executable, "-m", "uv", "--quiet")
LOWEST = (*UV, "pip", "install", "--only-binary", ":all:", "--resolution", "lowest-direct")

MAIN_COMMANDS = """
    set -e
    emphora ingest tagged --aligner pocketsphinx
    emphora measure
    emphora stats
    emphora show 1-the-ferry --book Tagged
    emphora runs list
    emphora sql 'select * from words' --format csv
    emphora search '"the" [syllables>1]' --limit 3 --clips clips
    emphora dataset create all
    for format in parquet jsonl conll csv textgrid lhotse ljspeech; do
        emphora dataset export all export-$format --to $format
    done
    emphora import meetings.tsv
    emphora db backup backup.sql.gz
"""
TRAINING = """
    set -e
    meetings="select passage_id from passages where passage ~ '^m'"
    emphora dataset create said --sql "select sentence_id from sentences where passage_id in ($meetings)"
    emphora train emphasis said --out lstm --epochs 1 --vectors none
    emphora train emphasis said --out bert --epochs 1 --model transformer --encoder encoder
    emphora evaluate bert said
    echo 'The ferry left at noon.' | emphora predict lstm
    emphora dataset create talks --of passages --sql "$meetings"
    for model in boosted hmm; do
        emphora train boundaries talks --out $model --model $model
        emphora evaluate $model talks
    done
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build("wheel", tmp_path_factory.mktemp("wheel"))


def newest_python():
    """The last version for which every library of Emphora's core has a wheel."""
    resolve = [*UV, "pip", "compile", "--only-binary", ":all:", ROOT / "pyproject.toml", "--python-version"]
    minor = 13
    while subprocess.run([*resolve, f"3.{minor + 1}"], capture_output=True).returncode == 0:
        minor += 1
    return f"3.{minor}"


def new_environment(version, folder):
    """An environment that any user can run."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    channel = ("--override-channels", "-c", "conda-forge")
    run("micromamba", "create", "-y", "-q", "-p", folder / "python", *channel, f"python={version}")
    run(folder / "python/bin/python", "-m", "venv", folder / "environment")
    return folder / "environment"


def use_the_main_commands(user):
    """After `tries_everything`, with the extra `web`."""
    assert "A new or empty folder." in user.does("emphora dataset export --help")
    write(user.folder / "meetings.tsv", [row for number in range(8) for row in meeting(f"m{number}")])
    write_tagged_recording(user.folder / "tagged")
    assert "Tagged" in user.does(MAIN_COMMANDS)
    assert len(list(user.folder.glob("clips/*.wav"))) == 3

    serve = [user.environment / "bin/emphora", "serve"]
    with subprocess.Popen(serve, env=user.variables, stdout=subprocess.PIPE, text=True) as explorer:
        try:
            browser = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            assert b"Tagged" in browser.open(explorer.stdout.readline().strip()).read()
        finally:
            explorer.terminate()


def write_tagged_recording(folder):
    """A WAV file whose title is not in UTF-8, which PyAV 18 and 19 treat differently."""
    import soundfile

    folder.mkdir()
    samples, rate = soundfile.read(RECORDINGS / "1-the-ferry.opus")
    path = folder / "1-the-ferry.wav"
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        file.title = "Caf? du port"
        file.write(samples)
    path.write_bytes(path.read_bytes().replace(b"Caf? du", b"Caf\xe9 du"))
    shutil.copy(RECORDINGS / "1-the-ferry.txt", folder)
    (folder / "book.toml").write_text('title = "Tagged"\n')


def test_the_lowest_declared_versions_work(wheel, open_folder):
    environment = new_environment(PROJECT["requires-python"].removeprefix(">="), open_folder)
    install = (*LOWEST, "--python", environment, wheel)
    run(*install, *PROJECT["dependencies"], *PROJECT["optional-dependencies"]["web"])
    user = User(environment, open_folder / "work", {"EMPHORA_DB": str(open_folder / "db")})
    user.tries_everything(RECORDINGS)
    use_the_main_commands(user)

    if not (environment / "lib/python{}.{}".format(*sys.version_info)).is_dir():
        pytest.skip("the extra `train` borrows this environment's PyTorch, which is for another Python")
    # PyPI's PyTorch brings gigabytes of CUDA, so it alone is not installed at its lowest version.
    torch = distribution("torch")
    others = [each for each in PROJECT["optional-dependencies"]["train"] if Requirement(each).name != "torch"]
    run(*install, *others, *(each for each in torch.requires if "extra" not in each))
    [site] = environment.glob("lib/python*/site-packages")
    for name in {file.parts[0] for file in torch.files} - {"..", "__pycache__"}:
        (site / name).symlink_to(torch.locate_file(name))
    save_tiny_encoder(user.folder / "encoder", ["the", "ferry"])
    assert "ferry" in user.does(TRAINING)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize(("python", "source"), [("3.12", "wheel"), ("newest", "git URL")])
def test_pip_compiles_nothing_and_serves_root_and_other_users(python, source, wheel, open_folder):
    environment = new_environment(newest_python() if python == "newest" else python, open_folder)
    report = open_folder / "report.json"
    wanted = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(environment / "bin/pip", "install", "--report", report, wanted)
    fetched = [
        each["download_info"]["url"]
        for each in json.loads(report.read_text())["install"]
        if not each["is_direct"]
    ]
    assert [Path(url).name for url in fetched if not url.endswith(".whl")] == []

    data = os.environ.get("EMPHORA_DATA")
    book = Path(data, "audiobooks/northanger-abbey") if data else RECORDINGS
    recordings = shutil.copytree(book, open_folder / "recordings")
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    ordinary = User(environment, open_folder / "ordinary", account=account)
    os.chown(ordinary.folder, nobody.pw_uid, nobody.pw_gid)
    assert ordinary.shell(f"touch {environment}/lib/python*/site-packages/corpus/align").returncode == 1
    ordinary.tries_everything(recordings)
    assert list(ordinary.folder.glob(".cache/numba/*/*.nbc")), "every command would compile the aligner"

    # As under `docker run --user`: there is nowhere to keep the compiled aligner.
    if source == "wheel":
        ordinary.variables["HOME"] = "/nonexistent"
        assert "words aligned" in ordinary.does("emphora demo --db homeless")

    root = User(environment, open_folder / "root", {"EMPHORA_DB": str(open_folder / "db")})
    root.tries_everything(recordings)
    root.does(root.is_advised("emphora serve", "web"))
    use_the_main_commands(root)
