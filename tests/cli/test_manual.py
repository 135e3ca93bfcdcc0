"""The reference pages name all that the product offers."""

import json
import re
from pathlib import Path

import click
import pytest
from sqlalchemy import inspect

import automl_core.plugin
from automl_core.cli import main
from automl_core.io import limits
from automl_core.store.database import open_database
from cli.tables import LINEAR, write_table

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = (DOCS / "commands.md").read_text("utf-8")


def commands(group=main, prefix=""):
    for name, command in group.commands.items():
        yield pytest.param(prefix + name, command, id=prefix + name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")


def quoted(text):
    """The words that stand in backticks."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def section(heading):
    return COMMANDS.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_a_commands_options_are_in_its_row_its_section_or_the_shared_one(name, command):
    [row] = re.findall(rf"(?m)^\| `{name}(?: [A-Z|\\ ]+)?` \|.*", COMMANDS)
    flags = {flag for p in command.params if isinstance(p, click.Option) for flag in p.opts}
    assert flags - quoted(row + section(f"`{name}`") + section("Shared options")) == set()


def test_every_warning_code_is_explained():
    files = Path(automl_core.__file__).parent.rglob("*.py")
    source = "".join(file.read_text("utf-8") for file in files if file.parent.name != "service")
    codes = set(re.findall(r'Problem\.(?:note|settled)\(\s*"(\w+)"', source))
    assert "identifier" in codes
    assert codes - quoted((DOCS / "data.md").read_text("utf-8")) == set()


def test_json_keys_and_views_are_explained(automl):
    write_table()
    shown = json.loads(automl(*LINEAR, "--json").stdout)
    assert {*shown, *shown["model"]} - quoted(COMMANDS) == set()
    names = set()
    for view in inspect(open_database("automl.db").engine).get_view_names():
        header = automl("query", f"SELECT * FROM {view} LIMIT 0", "--csv").stdout
        names.update([view, *header.strip().split(",")])
    assert names - quoted((DOCS / "database.md").read_text("utf-8")) == set()


def test_the_limits_are_stated():
    stated = re.findall(r"(?m)\| ([\d,]+)( GiB)? \|$", (DOCS / "data.md").read_text("utf-8"))
    assert [int(n.replace(",", "")) * (2**30 if unit else 1) for n, unit in stated] == [
        value for name, value in vars(limits).items() if name.isupper()
    ]


def test_the_public_names_are_mentioned():
    manual = quoted("".join(page.read_text("utf-8") for page in DOCS.glob("*.md")))
    assert {*automl_core.__all__, *automl_core.plugin.__all__} - manual == set()


def test_every_metric_is_named(automl):
    records = json.loads(automl("plugins", "--json").stdout)
    metrics = {record["name"] for record in records if record["kind"] == "metric"}
    assert "auc" in metrics
    assert metrics - quoted((DOCS / "results.md").read_text("utf-8")) == set()
