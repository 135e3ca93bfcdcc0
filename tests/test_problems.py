"""A problem is one value, and each surface puts its remedies in its own terms."""

import ast
import json
import pickle
import re
import sys
from dataclasses import fields
from functools import cache
from inspect import signature
from pathlib import Path

import click
import pytest

import automl_core
from automl_core import AutoClassifier
from automl_core.cli import main
from automl_core.cli.terms import CommandLine, shell_word
from automl_core.core.documents import from_document
from automl_core.core.options import ReadOptions
from automl_core.core.problems import PYTHON, AutoMLError, Problem, remedy
from automl_core.core.records import Workers
from automl_core.core.settings import OPTIONS, Settings
from automl_core.service.pages.controls import Controls

SOURCE = Path(automl_core.__file__).parent
PROBLEM = Problem.stop(
    "doubt",
    "It is doubtful.",
    remedy("To group", group="Bob's id"),
    remedy("If it has no header", header=False),
    remedy("To list them", command="runs"),
    column="x",
    line=3,
)


def command_line():
    return CommandLine(click.Context(main.commands["search"], click.Context(main)))


def test_each_surface_spells_the_remedies():
    assert re.fullmatch(
        r"It is doubtful. To group, pass --group ['\"]Bob.+s id['\"]. If it has no header, pass "
        r"--no-header. To list them, run `automl runs`.",
        PROBLEM.told(command_line()),
    )
    assert PROBLEM.told().startswith('It is doubtful. To group, pass groups="Bob\'s id".')
    assert PROBLEM.told(Controls()) == (
        "It is doubtful. To group, use “Group: Bob's id”. If it has no header, use “No column "
        "names”."
    )


def test_a_problem_survives_storage_and_another_process():
    assert from_document(Problem, json.loads(json.dumps(PROBLEM.dump()))) == PROBLEM
    error = pickle.loads(pickle.dumps(AutoMLError([PROBLEM])))
    assert (error.problems, str(error)) == ((PROBLEM,), PROBLEM.told())


@cache
def trees():
    files = (file for file in SOURCE.rglob("*.py") if "cli" not in file.relative_to(SOURCE).parts)
    return [ast.parse(file.read_text("utf-8")) for file in files]


def test_no_string_below_the_command_line_names_a_flag():
    nodes = [node for tree in trees() for node in ast.walk(tree)]
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]
    flags = {flag for c in main.commands.values() for p in c.params for flag in p.opts}
    named = {word for text in map(str, texts) for word in re.findall(r"--[a-z-]+|`automl ", text)}
    assert named & {*flags, "`automl "} == set()


def test_every_remedy_has_a_flag():
    calls = [n for tree in trees() for n in ast.walk(tree) if isinstance(n, ast.Call)]
    keywords = [k for c in calls if getattr(c.func, "id", "") == "remedy" for k in c.keywords]
    options = {keyword.arg for keyword in keywords} - {None, "command"}
    assert "group" in options
    assert {name for name in options if command_line().name(name) is None} == set()


def test_every_setting_has_a_flag_with_the_same_default():
    command = main.commands["search"]
    flags = command.make_context("search", ["data.csv"]).params
    for record in (Settings(), ReadOptions(), Workers(jobs=-1)):
        for field in fields(record):
            assert (flags[field.name] or None) == (getattr(record, field.name) or None), field.name


def test_every_option_that_a_message_can_name_is_an_argument():
    arguments = {*signature(AutoClassifier).parameters, *signature(AutoClassifier.fit).parameters}
    named = {PYTHON.name(option) for option in [*OPTIONS, *vars(ReadOptions())]}
    assert named - arguments == {None}


def test_no_template_names_a_flag():
    flags = {flag for c in main.commands.values() for p in c.params for flag in p.opts}
    templates = [*SOURCE.rglob("*.html"), *SOURCE.rglob("*.jinja")]
    words = {
        word for file in templates for word in re.findall(r"--[a-z-]+", file.read_text("utf-8"))
    }
    assert templates
    assert words & flags == set()


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ("linux", ["a.db", r"'C:\runs\a.db'", "'R&D 1.db'"]),
        ("win32", ["a.db", r"C:\runs\a.db", '"R&D 1.db"']),
    ],
)
def test_a_suggested_command_is_quoted_for_the_platforms_shell(monkeypatch, platform, words):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        quoted = [shell_word(word) for word in ("a.db", r"C:\runs\a.db", "R&D 1.db")]
    assert quoted == words
