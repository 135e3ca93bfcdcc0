"""The manual is run, and its links are followed.

A page's `sh` and `python` blocks run in order, in a folder that holds a copy of examples/ and
one small run of the patients, for the pages that go on from the guide. Its Python blocks share
their names; each `sh` block starts a new shell. Blocks in any other language, such as `shell` and
`text`, are not run.
"""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from scripts import run_script

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def runnable(text):
    return [(kind, code) for kind, code in BLOCK.findall(text) if kind in ("sh", "python")]


def run_blocks(text):
    names = {"__name__": "__main__"}
    for kind, code in runnable(text):
        if kind == "sh":
            run_script(code)
        else:
            exec(code, names)


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "examples", folder / "examples")
    with chdir(folder):
        run_script(
            "automl search examples/patients.csv --target diagnosis --outer 1x3 --trials 2 "
            "--model l1_logistic --model gaussian_nb --jobs 1 --db automl.db"
        )
    return folder


@pytest.mark.parametrize("page", [p for p in MANUAL if runnable(p.read_text("utf-8"))], ids=name)
def test_commands_run(page, project, tmp_path, monkeypatch):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # workers cost more than such small searches
    run_blocks(page.read_text("utf-8"))


@pytest.mark.parametrize(
    "page", [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("examples/**/*.md"))], ids=name
)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    "block",
    [
        "sh\nautoml interval 1 2\nautoml interval --no-such-flag",
        "sh\nfalse | cat\ntrue",
        "python\nassert False",
    ],
    ids=["automl", "bash", "python"],
)
def test_a_failing_command_fails_its_page(block):
    with pytest.raises(AssertionError):
        run_blocks(f"Some words.\n\n```{block}\n```\n")


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `title`\n[a](#a-title) [b](page.md#other) ![c](c.png) [d](https://d.test)")
    assert list(broken_links(page)) == ["page.md#other", "c.png"]


def test_every_benchmark_is_cited():
    manual = "".join(page.read_text("utf-8") for page in MANUAL)
    scripts = {script.name for script in ROOT.glob("benchmarks/*.py")} - {"common.py"}
    assert {script for script in scripts if f"`{script}" not in manual} == set()
