"""The page that offers a run's models as files."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from service.pages.samples import write_rows


def test_a_model_that_keeps_rows_is_downloaded_only_when_asked(server, user, rare):
    refused = server.get(f"/runs/{rare}/model.json")
    assert (refused.status_code, refused.json()["problems"][0]["code"]) == (422, "training_rows")
    user.open(server.url(f"/runs/{rare}/downloads"))
    assert "keeps training rows" in user.texts("#final")[0]
    assert user.texts("#final .files") == []

    def keeps_rows(link):
        members = json.loads(user.download(link).read_bytes())["model"]["members"]
        return any(member["keeps_rows"] for member in members)

    assert (keeps_rows("model.json"), keeps_rows("Download it with the training rows")) == (0, 1)


def test_the_model_its_equation_and_its_workbook_are_downloaded(server, user, automl, priced):
    user.open(server.url(f"/runs/{priced}"))
    user.press("Download the model")
    case, db = (
        write_rows(Path("case.csv"), ["size", "kind"], [[1, "b"]]),
        server.folder / "automl.db",
    )
    from_file = automl("predict", user.download("model.json"), case, "--interval", 0.9).stdout
    assert from_file == automl("predict", priced, case, "--interval", 0.9, "--db", db).stdout

    lines = csv.reader(
        user.download("The table of coefficients").read_text("utf-8-sig").splitlines()
    )
    assert [float(line[2]) for line in lines if line[:1] == ["size"]] == pytest.approx([3], abs=0.5)
    assert "model.json" in user.texts("#final")[0]
    automl("export", priced, "--as", "xlsx", "-o", "local.xlsx", "--db", db)
    local, served = map(openpyxl.load_workbook, ["local.xlsx", user.download("A workbook")])
    assert list(served.active.values) == list(local.active.values)
