"""Rules of the source's layout that import-linter cannot state."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("corpus", "training")
# store.fold is a function, which queries of the views use too.
PRIVATE = re.compile(r"\bstore\.(?!fold\()[a-z{]\w*")


def files(suffix):
    return [path.relative_to(ROOT) for each in PACKAGES for path in sorted((ROOT / each).rglob(f"*{suffix}"))]


@pytest.fixture(scope="module")
def modules():
    return {path: ast.parse((ROOT / path).read_bytes()) for path in files(".py")}


def test_only_the_storage_package_names_private_tables(modules):
    texts = [(path, (ROOT / path).read_text(encoding="utf-8")) for path in files(".sql")]
    texts += [
        (path, ast.unparse(node))
        for path, module in modules.items()
        for node in ast.walk(module)
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
    ]
    naming = {path for path, text in texts if PRIVATE.search(text.replace("\\n", " "))}
    assert naming and [str(path) for path in sorted(naming) if not path.is_relative_to("corpus/db")] == []


def test_no_two_public_classes_have_one_name(modules):
    places = defaultdict(list)
    for path, module in modules.items():
        for node in module.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].append(str(path))
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_no_package_is_in_a_circle_with_its_own_modules():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
