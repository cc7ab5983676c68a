"""Each kind of report, opened in a real browser."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import jaxmodels as jm
from jaxmodels.model.domain import Domain, box
from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.model.inputs import Category, Number
from jaxmodels.model.spread import Spread
from jaxmodels.model.steps import Clip, Dense, Exp, Median, Products, linear, taking
from jaxmodels.report.page import Page, Section, render_page
from jaxmodels.report.profiler import profiler_for
from jaxmodels.report.table_figures import network_diagram

SWEEPS = Path(__file__).parents[2] / "sweeps"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def visit(browser):
    """Opens a run's page. No page may log an error, open a dialog or ask for anything."""
    page, faults = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, faults.append)
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )

    def open_page(run):
        assert (Path(run) / "report.html").stat().st_size < 5e6
        page.goto((Path(run) / "report.html").as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 100)")
        return page

    yield open_page
    assert not faults


def move(page, name, value):
    """Set a control, wait for the redraw, and read the prediction."""
    before = page.locator("output").get_attribute("data-value")
    control = next(each for each in page.locator(".profiles [name]").all() if each.get_attribute("name") == name)
    control.evaluate("(control, to) => { control.value = to; control.dispatchEvent(new Event('input')) }", value)
    expect(page.locator("output")).not_to_have_attribute("data-value", before)
    return float(page.locator("output").get_attribute("data-value"))


def test_a_default_sweep_with_odd_text(command, cases, tmp_path, visit):
    table = pd.read_csv(cases / "odd_text.csv", keep_default_na=False)
    clay, oven, hold, _ = table
    table[clay] = table[clay].replace("NA", "</script><img src=x onerror=alert(1)> $a_{$")
    table.to_csv(tmp_path / "odd.csv", index=False)
    command("sweep", tmp_path / "odd.csv", "--target", "strength", "--out", tmp_path / "run", report=True)
    page, run = visit(tmp_path / "run"), jm.open_run(tmp_path / "run")

    assert page.locator(".answer").inner_text().startswith(run.summary["scores"]["strength"]["verdict"])
    wanted = {"Input importance", "Leaderboard", "The grid", "Error against size", "Methods"}
    assert wanted <= set(page.locator("h2, h3").all_inner_texts())
    levels = page.locator(".profiles select option").all_inner_texts()
    assert set(levels) == set(table[clay])

    move(page, hold, 1.7)
    chosen = (int(page.locator(".profiles select").input_value()) + 1) % 3
    move(page, clay, chosen)
    expected = run.predict(pd.DataFrame({clay: [levels[chosen]], oven: 47.0, hold: 1.7}))["strength_pred"][0]
    assert move(page, oven, 47) == pytest.approx(expected, rel=1e-6)

    board = page.locator("[data-name=leaderboard]")
    board.get_by_role("columnheader", name="weights", exact=True).click()
    with page.expect_download() as saved:
        board.get_by_role("button", name="CSV").click()
    assert pd.read_csv(saved.value.path())["weights"].dropna().is_monotonic_increasing
    with page.expect_download() as saved:
        page.get_by_role("button", name="PNG").first.click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_single_network_is_drawn_with_odd_names(command, cases, tmp_path, visit):
    command("fit", cases / "odd_text.csv", "--target", "strength", "--folds", 2, "--out", tmp_path, report=True)
    assert "The single network" in visit(tmp_path).locator("h2, h3").all_inner_texts()


@pytest.mark.parametrize(
    "options", ["--learner xgboost", "--learner gp --log-target", "--learner quadratic", "--layers 2"]
)
def test_the_profiler_agrees_with_predict(command, cases, tmp_path, visit, options):
    arguments = ("fit", cases / "tiny_target.csv", "--target", "strength", "--inputs", "oven,hold", *options.split())
    command(*arguments, "--folds", 2, "--out", tmp_path, report=True)
    page = visit(tmp_path)
    move(page, "hold", 4.1)
    expected = jm.open_run(tmp_path).predict(pd.DataFrame({"oven": [83.0], "hold": 4.1})).iloc[0]
    assert move(page, "oven", 83) == pytest.approx(expected["strength_pred"], rel=1e-6)
    shown = page.locator("output").evaluate("(output) => ({ ...output.dataset })")
    assert float(shown["lo"]) == pytest.approx(expected["strength_lo"], rel=1e-6)
    assert float(shown["hi"]) == pytest.approx(expected["strength_hi"], rel=1e-6)
    assert (shown["extrapolating"] == "true") == expected["extrapolating"]


def test_the_profiler_marks_a_hole_and_nothing_else(tmp_path, visit):
    """The median oven is in the hole, the last input never varied, and 0.3 + (0.9 - 0.3) is more than 0.9."""
    inputs = Number("oven"), Number("hold"), Category("wet", ("no", "yes")), Number("fixed")
    x = np.array([[40, 0.3, 0, 5], [60, 0.5, 0, 5], [80, 0.7, 0, 5], [100, 0.9, 1, 5]])
    low, high = x.min(axis=0), x.max(axis=0)
    hole = {"hole_low": np.array([60.0, 0, 0, 0]), "hole_high": np.array([80.0, 0, 0, 0])}
    strays = replace(box(low, high, gaps_allowed=np.zeros(4, bool)), **hole)
    domain = Domain(low=low, high=high, centre=x.mean(axis=0), strays=strays, whitening=np.zeros((4, 0)))
    spread = Spread(noise=(taking([1]), linear(0.05)))
    predictor = Predictor("a line", (taking(range(4)), linear(1, 30, 4, 0)), spread)
    target = Target("strength", "MPa", predictor, None, domain)
    profiler = profiler_for(target, predictor, inputs, x, [column.name for column in inputs])
    html = render_page(Page("A hole", [], [], [Section("Profiler", profiler=profiler)])).html
    (tmp_path / "report.html").write_text(html, "utf-8")
    page = visit(tmp_path)

    expect(page.locator(".domain")).to_have_text("Within the training data.")
    assert page.locator(".profiles select").input_value() == "0"
    assert [plot.locator(".outside").count() for plot in page.locator(".profiles svg").all()] == [11, 0, 0]
    assert page.locator(".surface .outside").count() == 8 * 24
    move(page, "oven", 70)
    expect(page.locator(".domain")).to_have_text("Outside the training data: oven was never measured near 70.")


def test_only_a_network_with_a_hidden_layer_has_a_diagram():
    start = taking([0, 1]), Clip(-np.ones(2), np.ones(2))
    end = linear(2), Exp(9.0), Clip(np.zeros(1), np.full(1, np.inf))
    network = Dense(np.ones((3, 2)), np.zeros(3), "tanh"), linear(1, 1, 1)
    figure = network_diagram((*start, *network, *end), ["a", "b"], "y")
    assert [len(links.get_segments()) for links in figure.axes[0].collections[:-1]] == [6, 3]
    line = (linear(1, 1),)
    quadratic = Products(np.array([0]), np.array([1])), linear(1, 1, 1)
    for learner in (line, quadratic, (Median((network, network)),)):
        assert network_diagram((*start, *learner, *end), ["a", "b"], "y") is None


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        (("sweep", SWEEPS / "tga.toml"), "Departure from the rule of mixtures"),
        (("tga", "fit", "example:tga", "--model", "paper", "--starts", 2), "Measured and modelled curves"),
        (("sweep", SWEEPS / "diffusion.toml"), "Readings and fits"),
        (("fire", "fit", "example:cone", "--learners", "none"), "Shuffled, and by polymer"),
    ],
)
def test_every_workflow_has_a_report(command, tmp_path, visit, arguments, title):
    command(*arguments, "--out", tmp_path, report=True)
    page = visit(tmp_path)
    assert title in page.locator("h3").all_inner_texts()
    if "diffusion" not in str(arguments):
        before = page.locator(".family polyline").get_attribute("points")
        page.locator(".family input").fill("0")
        assert page.locator(".family polyline").get_attribute("points") != before


def test_an_exhaustive_sweep_gets_its_report_and_figure_files_on_request(command, cases, tmp_path, visit):
    options = ("--exhaustive", "--layers", 1, "--upper", "2-4", "--lower", "2-3", "--trainer", "momentum")
    command("sweep", cases / "clean.csv", "--target", "strength", *options, "--out", tmp_path, report=True)
    assert not (tmp_path / "report.html").exists()
    figures = command("report", tmp_path, "--json").json["figures"]
    assert len(figures) == 2 * visit(tmp_path).locator("img").count() == 12
