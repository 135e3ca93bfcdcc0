"""Rules of docs/architecture.md that the source can be read for."""

import ast
import inspect
import re
from collections import Counter
from functools import cache
from pathlib import Path

import automl_core
import automl_core.plugin
from plugins.builtin import MODELS, SCORERS, TRANSFORMERS

ROOT = Path(__file__).parents[1]


@cache
def trees(folder):
    files = (ROOT / folder).rglob("*.py")
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_text("utf-8")) for file in files}


def type_name(node):
    if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias":
        return node.target.id
    return node.name if isinstance(node, ast.ClassDef) else None


def test_no_type_name_is_defined_twice():
    modules = [*trees("automl_core").values(), *trees("plugins").values()]
    names = Counter(type_name(node) for module in modules for node in module.body)
    assert [name for name, count in names.items() if name and count > 1] == []


def test_the_engine_names_no_built_in_learner():
    """But for those that a stored model may need replaced, and in the arguments' example."""
    names = {*MODELS, *TRANSFORMERS, *SCORERS} - {"baseline"}
    named = set()
    for file, tree in trees("automl_core").items():
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and id(node) not in docstrings:
                words = {node.value, *re.findall(r"\w+_\w+", str(node.value))}
                if words & names:
                    named.add(file)
    assert named == {"automl_core/core/upgrade.py", "automl_core/estimators/arguments.py"}


def test_public_names_say_what_they_take_and_give():
    public = [getattr(m, name) for m in (automl_core, automl_core.plugin) for name in m.__all__]
    ours = [each for each in public if each.__module__.startswith("automl_core")]
    for estimator in (each for each in ours if hasattr(each, "fit")):
        methods = inspect.getmembers(estimator, inspect.isfunction)
        ours += [
            method
            for name, method in methods
            if not name.startswith(("_", "set_")) and method.__module__.startswith("automl_core")
        ]
    for each in ours:
        sections = set(re.findall(r"(\w+)\n-{3}", inspect.getdoc(each)))
        if inspect.isclass(each):
            assert sections & {"Parameters", "Attributes"}, each
        else:
            signature = inspect.signature(each)
            assert "Parameters" in sections or list(signature.parameters) == ["self"], each
            assert "Returns" in sections or signature.return_annotation in (None, "None"), each
