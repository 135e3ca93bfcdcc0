"""What stops a search stands at its column on the page, with a control that answers it."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from hazards.surfaces import coin, noise

Y, (A, B) = coin(120), noise(120, 2, seed=5).to_numpy().T
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(3 * np.arange(120), "D")
TIME = {"y": np.exp(A + 5).round()}
STOPS = {
    "a copy of the target": ({"x": Y}, {}, "drop=x"),
    "a follow-up time": (
        {"futime": (np.where(Y, 100, 400) * np.exp(A)).round()},
        {},
        "target=futime&event=y",
    ),
    "waves": ({"y": (np.sin(np.arange(120) / 8) + A / 2 > 0) * 1, "x": DAYS}, {}, "order_by=x"),
    "an event named for censoring": (TIME | {"CNSR": Y}, {"event": "CNSR"}, "positive=0"),
    "a code in the target": ({"y": np.r_[[-999] * 5, A[5:]]}, {}, "missing=-999"),
    "a bound": ({"x": ["<0.5", *np.exp(A[1:])]}, {}, "recode=%3C0.5%3D0.5"),
    "day or month": (
        {"x": [f"{i % 11 + 1}/{i % 7 + 1}/2021" for i in range(120)]},
        {},
        "dates=dmy",
    ),
}


def parts(page):
    """The page's text before its list of columns, and each column's entry."""
    top, _, rest = html.unescape(page).partition('<ul class="columns">')
    entries = rest.partition("</ul>")[0].split("<li>")[1:]
    return top, {re.search("<b>(.*?)</b>", entry)[1]: entry for entry in entries}


@pytest.mark.parametrize("name", STOPS)
def test_a_stop_is_answered_at_its_column(server, tmp_path, name):
    columns, chosen, answer = STOPS[name]
    noise(120, 3).assign(y=Y).assign(**columns).to_csv(tmp_path / "t.csv", index=False)
    draft = server.draft(tmp_path / "t.csv", target="y", **chosen)
    server.post(draft, data={"target": "y"} | chosen)  # Start
    top, entries = parts(server.get(draft).text)
    assert "The search has not started" in top
    assert f'value="{answer}"' not in top
    [column] = [name for name, entry in entries.items() if 'class="problem"' in entry]
    assert column == list(columns)[-1]
    assert f'name="remedy" value="{answer}"' in entries[column]

    server.post(draft, data={"target": "y", "remedy": answer} | chosen)
    assert 'class="problem"' not in server.get(draft).text


def test_repeated_rows_are_kept_together_unless_the_user_overrules(server, tmp_path):
    visits = noise(40).assign(mouse=[f"m{i}" for i in range(40)], y=coin(40))
    visits.loc[visits.index.repeat(3)].to_csv(tmp_path / "t.csv", index=False)
    draft = server.draft(tmp_path / "t.csv", target="y")
    assert 'value="independent=true"' in parts(server.get(draft).text)[1]["mouse"]
    server.post(draft, data={"target": "y", "remedy": "independent=true"})
    assert 'value="independent=true"' not in server.get(draft).text
