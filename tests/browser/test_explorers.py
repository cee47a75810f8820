"""Play with the two interactive figures of the built book."""

import re

import numpy as np
import pandas as pd
import pytest

from driftlib import ADACC
from driftlib.streams import hyperplane

PICTURE = "() => [...document.querySelectorAll('.driftlib-explorer :is(svg, output)')]"
PICTURE += ".map((part) => part.innerHTML).join()"


def test_the_explorer_shows_the_results_of_its_run(site, visit):
    page, problems = visit(site / "notebooks/explorer.html")
    with page.expect_download() as download:
        page.click("a[download='explorer-errors.csv']")
    table = pd.read_csv(download.value.path(), index_col="strategy")

    page.select_option("select[name=scenario]", "C")
    for strategy, window in {"no_memory": 1, "fixed_window": 3, "full_memory": 20}.items():
        page.select_option("select[name=strategy]", strategy)
        errors = []
        for step in range(19):
            page.fill("input[name=step]", str(step))
            bars = page.eval_on_selector_all(
                ".weight", "bars => bars.map(bar => bar.getBBox().height)"
            )
            trusted = [batch for batch, height in enumerate(bars) if height]
            assert trusted == list(range(step + 1))[-window:]
            errors.append(float(page.inner_text("article output").split("gets ")[1].split("%")[0]))
        assert sum(errors) / 1900 == pytest.approx(table.loc[strategy, "C"], abs=0.001)
    assert problems == []


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (375, 667)])
def test_the_explorer_opens_on_the_first_screen(site, visit, width, height):
    page, _ = visit(site / "notebooks/explorer.html", width)
    figure = page.locator(".driftlib-explorer svg").bounding_box()
    # A phone has room for the controls and the top of the picture.
    assert figure["y"] + (figure["height"] if width > 1000 else 60) <= height


@pytest.mark.parametrize(
    ("chapter", "choice", "slider"),
    [("explorer", {"scenario": "C"}, "step"), ("adacc", {"preset": "paper"}, "frame")],
)
def test_after_back_the_controls_and_the_picture_are_as_they_were(
    site, visit, chapter, choice, slider
):
    page, problems = visit(site / f"notebooks/{chapter}.html")
    opening = page.evaluate(PICTURE)
    for name, value in choice.items():
        page.select_option(f"select[name={name}]", value)
    page.fill(f"input[name={slider}]", "3")
    chosen = page.evaluate(PICTURE)
    assert chosen != opening
    page.locator("a.right-next").click()
    page.wait_for_url(lambda url: f"/{chapter}.html" not in url)
    page.go_back()
    page.wait_for_timeout(500)  # a browser restores the controls after the page has loaded

    assert page.input_value(f"input[name={slider}]") == "3"
    assert page.evaluate(PICTURE) == chosen
    assert [problem for problem in problems if "script error" in problem] == []


@pytest.mark.parametrize("preset", ["strong", "paper"])
def test_adacc_in_motion_shows_a_real_run(site, visit, preset):
    shape = {"n_concepts": 5, "n_changes": 9, "duration": 500, "transition": 0, "step": 40}
    stream = hyperplane("rotating", 3, n_features=2, **shape)
    page, problems = visit(site / "notebooks/adacc.html")
    page.select_option("select[name=preset]", preset)

    def is_drawn(weights, selector):
        """Whether both ends of the line on the screen lie on the boundary of these weights."""
        ends = re.split("[ ,]", page.locator(selector).last.get_attribute("points"))
        points = (np.reshape(ends, (2, 2)).astype(float) - 150) / [150, -150]
        return abs(points @ weights[:2] + weights[2]).max() < 0.01 * np.linalg.norm(weights)

    for seen in (1200, 2500, 5000):
        model = ADACC(preset, random_state=0)
        wrong = np.sum(
            model.prequential(stream.X[:seen], stream.y[:seen], [-1, 1]) != stream.y[:seen]
        )
        page.fill("input[name=frame]", str(seen // 10 - 1))
        assert f"{seen} examples seen, {wrong} of them" in page.inner_text("article output")
        assert page.locator(".plane .snapshot").count() == len(model.snapshots_)
        assert is_drawn(model.snapshots_[-1], ".plane .snapshot")
        assert is_drawn(model.forecast_, ".plane .forecast")
        assert is_drawn(stream.concepts[min(seen, 4999) // 500 % 5], ".plane .truth")
        ends = page.locator(".plane .stub").first.get_attribute("points")  # that of the truth
        tip = (np.array(re.split("[ ,]", ends)[2:], float) - 150) / [150, -150]
        assert np.append(tip, 1) @ stream.concepts[min(seen, 4999) // 500 % 5] > 0
    assert problems == []


def test_adacc_in_motion_plays_and_steps_through_its_events(site, visit):
    page, problems = visit(site / "notebooks/adacc.html", 375)
    page.fill("input[name=frame]", "0")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("document.querySelector('input[name=frame]').value > 2")
    page.get_by_role("button", name="Pause").click()
    told = []
    for _ in range(12):
        page.get_by_role("button", name="Next event").click()
        told.append(page.inner_text("article output"))
    for event in ("snapshot 1 is kept", "forecast lands", "old concept returns", "forecast misses"):
        assert any(event in sentence for sentence in told)
    assert problems == []
