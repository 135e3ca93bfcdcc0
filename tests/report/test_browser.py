import json
from pathlib import Path

from browser import page  # noqa: F401
from report.runs import SELECTING, TWO, search, table

COLUMN = "<script>hit=1</script>"
TARGET = "</title><img src=x onerror=hit=1>"
LABELS = ("$\\frac{$ {{7*7}}", '"></svg><b>&amp;')
LONG = "x" * 200


def test_the_page_shows_the_run_on_any_screen_and_keeps_hostile_names_as_text(automl, page):  # noqa: F811
    columns = table(LABELS)
    columns |= {COLUMN: columns.pop("signal"), LONG: columns.pop("noise0")}
    columns[TARGET] = columns.pop("y")
    search(automl, columns, "--target", TARGET, "--keep", LONG, *TWO, *SELECTING)
    automl("permute", 1, "--shuffles", 2, "--jobs", 1)
    automl("curve", 1, "--jobs", 1)
    automl("curve", 1, "--bias-variance", "--jobs", 1)
    automl("report", 1)
    shown, url = (
        json.loads(automl("show", 1, "--json").stdout),
        Path("run-1.html").resolve().as_uri(),
    )
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url)

    assert (requests, complaints) == ([url], [])
    assert page.locator("script, img, svg b, h1 *").count() == 0
    assert page.title() == f"Predicting {TARGET}: run 1"
    assert COLUMN in page.locator(".names li").all_inner_texts()
    assert COLUMN in page.locator("#figure-selection text").all_text_contents()
    assert set(LABELS) <= set(page.locator("#predictions th").all_inner_texts())

    headings = page.locator("h2").all_inner_texts()
    assert headings[0].startswith("The model beats the baseline at")
    assert page.locator("#contents a").all_inner_texts() == headings[1:]
    assert headings[-3:] == ["Methods", "Results", "The TRIPOD+AI checklist"]
    numbers = page.locator("#verdict strong").all_inner_texts()
    assert numbers == [f"{shown['estimate']['value']:.1%}", "50.0%"]
    families = page.locator(".families tbody th").all_inner_texts()
    assert [cell.split()[0] for cell in families] == [f["model"] for f in shown["families"]]
    for name in ("shuffles", "learning", "learning-families", "bias_variance"):
        assert page.locator(f"#figure-{name} svg").is_visible()
    assert "Would more rows help?" in page.inner_text("#learning")

    for width, media in ((1280, "screen"), (360, "screen"), (680, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#verdict strong").last.bounding_box()["y"] < 700
