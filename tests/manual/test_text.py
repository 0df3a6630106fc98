"""What the manual names must exist, in blocks that are run or not and in the prose."""

import ast
import re
import shlex
import tomllib
from functools import cache
from importlib import import_module

import pytest
import typer
from manual.pages import PAGES, ROOT, RUNNABLE, blocks, commands, prose, read

import cli

EMPHORA = typer.main.get_command(cli.app)
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
OTHER_PROGRAMS_OPTIONS = {"--output-json-full"}

each_page = pytest.mark.parametrize("page", PAGES)


def options_of(command):
    names = {name: each for each in command.params for name in each.opts + each.secondary_opts}
    return {name: each for name, each in names.items() if name.startswith("-")} | {"--help": None}


def all_options(command=EMPHORA):
    return set(options_of(command)).union(*map(all_options, getattr(command, "commands", {}).values()))


@cache
def source(*folders):
    paths = (
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".sh")
    )
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def calls(line):
    """The words of each simple command in a line of shell."""
    lexer = shlex.shlex(line.replace("\\\n", " ").replace("\n", "\n;"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for word in [*lexer, ";"]:
        for inner in re.findall(r"\$\((.*)\)", word):
            yield from calls(inner)
        if word and set(word) <= set(lexer.punctuation_chars):
            yield words
            words = []
        elif words or not re.fullmatch(r"do|then|srun|\w+=.*", word):
            words.append(word)


def emphora_faults(words):
    command, words = EMPHORA, iter(words)
    for word in words:
        if re.match(r"--?[a-z][\w-]*(=|$)", word):
            name, attached, _ = word.partition("=")
            if name not in options_of(command):
                yield f"no option {name}"
            elif (option := options_of(command)[name]) and not option.is_flag and not attached:
                next(words, None)
        elif hasattr(command, "commands") and not word.isupper():
            if word not in command.commands:
                yield f"no command {word}"
                return
            command = command.commands[word]


def faults(line):
    """Whatever this line of shell names that is not there."""
    for program, *words in filter(None, calls(line)):
        if program.rpartition("/")[2] == "emphora":
            yield from emphora_faults(words)
        elif program == "make":
            yield from (f"no target {w}" for w in words if f"\n{w}:" not in (ROOT / "Makefile").read_text())
        elif program == "python" and words and words[0].startswith(("benchmarks/", "scripts/")):
            script, folder = ROOT / words[0], words[0].partition("/")[0]
            yield from [f"no {words[0]}"] * (not script.is_file())
            yield from (f"no option {w}" for w in words if w[:2] == "--" and f'"{w}"' not in source(folder))
        elif "install" in words and re.search(r"pip|uv", " ".join([program, *words[:2]])):
            for word in words:
                yield from ["the name on PyPI is not ours"] * bool(re.fullmatch(r"emphora(\[.*\])?", word))
                named = re.findall(r"\w+", "".join(re.findall(r"\[(.*)\]", word)))
                yield from (f"no extra {extra}" for extra in named if extra not in EXTRAS)


@pytest.mark.parametrize(
    "line",
    [
        "emphora stat",
        "emphora --db x runs lst",
        "for n in 1 2; do emphora dataset create a$n --file x; done",
        'psql "$(emphora db address)"',
        "echo a | X=1 emphora sql - --count > out  # a remark's end",
        "python benchmarks/gone.py",
        "python benchmarks/queries.py DB --gone",
        "make gone",
        "pip install '.[web,gone]'",
        "pip install 'emphora[web]'",
    ],
)
def test_a_stale_line_is_noticed(line):
    assert len(list(faults(line))) == 1


@each_page
def test_commands_and_options_exist(page):
    lines = [line for block in blocks(page, "sh") for line in commands(block.code)]
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(read(page)))]
    lines += [span for span in spans if re.match(r"(\w+=\S+ )*(emphora|python|pip|make|psql) ", span)]
    found = [f"{line}: {fault}" for line in lines for fault in faults(line)]

    known = all_options() | OTHER_PROGRAMS_OPTIONS
    for option in (re.match(r"[\w-]+", span)[0] for span in spans if re.match(r"--[a-z]", span)):
        found += [f"no option {option}"] * (option not in known and f'"{option}"' not in source("benchmarks"))
    for variable in re.findall(r"\bEMPHORA_[A-Z_]+", read(page)):
        found += [f"no variable {variable}"] * (
            variable not in source("corpus", "training", "tests", "benchmarks")
        )
    for path in (
        span for span in spans if re.fullmatch(r"(corpus|training|benchmarks|scripts|tests)/\S+", span)
    ):
        found += [f"no {path}"] * (not list(ROOT.glob(path)))
    assert found == []


def test_commands_that_messages_and_recipes_name_exist():
    lines = re.findall(r"`(emphora [^`\n'\"]*)", source("corpus", "training"))
    for recipe in ROOT.glob("training/recipes/*.toml"):
        lines += re.findall(r"(?m)^# +(emphora .*)", recipe.read_text(encoding="utf-8"))
    assert lines
    assert [f"{line}: {fault}" for line in lines for fault in faults(re.sub(r"{.*?(}|$)", "X", line))] == []


@each_page
def test_blocks_say_what_they_are_and_can_be_read(page):
    assert [each.place for each in blocks(page) if each.language not in (*RUNNABLE, "text", "toml")] == []
    for block in blocks(page, "toml"):
        tomllib.loads(block.code)
    for block in blocks(page, "python"):
        for node in ast.walk(ast.parse(block.code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("emphora", "corpus", "training")):
                exec(ast.unparse(node), {})
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "emphora":
                assert hasattr(import_module(node.value.id), node.attr), block.place


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "path", [*PAGES.values(), ROOT / "CHANGELOG.md", ROOT / "NOTICES.md"], ids=lambda p: p.stem
)
def test_links_lead_somewhere(path):
    text = re.sub(r"`[^`\n]*`", "", prose(path.read_text(encoding="utf-8")))
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        broken += [f"{file}#{anchor}"] * (
            not target.exists() or bool(anchor and anchor not in anchors(target))
        )
    assert broken == []


def test_the_index_lists_every_page():
    listed = re.findall(r"(?m)^\| \[[^]]+\]\(\w+/([\w-]+)\.md\) \|", read("index"))
    assert sorted(listed) == sorted(PAGES.keys() - {"README", "index"})
