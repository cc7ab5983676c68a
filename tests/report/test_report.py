"""Reading a page, in a real browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import jaxmodels as jm
from jaxmodels.model.steps import Clip, Dense, Exp, Median, Products, linear, taking
from jaxmodels.report.networks import network_diagram
from jaxmodels.runs.run import OpenedRun

pytestmark = pytest.mark.slow

PRINTED_WIDTH = 700


def test_every_page_suits_a_keyboard_a_phone_and_paper(read, any_run):
    reader = read(any_run)
    page = reader.page
    assert page.locator("figure").count() == page.locator("figure .main-svg:first-child").count() > 0

    page.locator("th button").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator("th").first).to_have_attribute("aria-sort", "ascending")
    page.keyboard.press("Tab")
    expect(page.locator("th button").nth(1)).to_be_focused()

    reader.use_a_phone()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    heights = "(all) => all.map((each) => each.getBoundingClientRect()).map((box) => Math.max(box.height, box.width))"
    assert min(page.locator(".xtick text, .ytick text").evaluate_all(heights)) > 9
    if (sliders := page.get_by_role("slider")).count():
        sliders.last.scroll_into_view_if_needed()
        expect(page.locator("output").last).to_be_in_viewport()

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    widths = page.locator("table:visible").evaluate_all("(all) => all.map((each) => each.offsetWidth)")
    assert 0 < max(widths) <= PRINTED_WIDTH


def test_the_first_example_lists_its_rows_and_prints_on_a_few_pages(read):
    reader = read("readme")
    assert reader.page.locator(".answer").inner_text().startswith(reader.run.summary["scores"]["d_cm2_s"]["verdict"])
    assert {"Leaderboard", "The grid", "Error against size", "Learning curves"} <= set(reader.titles())
    worst = reader.table("the-worst-rows")
    assert len(worst) == 18 and worst[["miss", "variety", "temperature_C"]].notna().all(axis=None)
    assert 3 < len(re.findall(rb"/Type /Page\b", reader.page.pdf(format="A4"))) <= 9


def test_a_slip_is_first_among_the_worst_rows_and_its_point_names_its_line(read):
    reader = read("several")
    assert reader.table("the-worst-rows")[["line", "coats"]].iloc[0].tolist() == [2, reader.run.data["coats"][0]]
    points = reader.section("predicted-against-measured").locator("figure").last.locator(".point").all()
    said = reader.hover(min(points, key=lambda point: point.bounding_box()["y"]))
    assert said.startswith("Line 2") and "Measured − predicted: " in said


def test_each_input_has_a_direction(read):
    directions = read("several").table("what-matters-and-which-way").set_index("input")["direction"]
    assert (directions["oven (°C)"], directions["coats"]) == ("gloss peaks", "gloss rises")


def test_a_winning_quadratic_comes_first_and_is_saved_whole(read):
    reader = read("quadratic")
    titles, data = reader.titles(), reader.run.data
    assert titles.index("Response surface") < titles.index("Leaderboard")
    for terms in (reader.table("response-surface"), pd.read_csv(reader.run.folder.path / "coefficients.csv")):
        columns = [data.eval(term.replace("×", "*").replace("intercept", "1 + 0*y")) for term in terms["term"]]
        assert np.sqrt(np.mean((terms["coefficient"].to_numpy() @ np.array(columns) - data["y"]) ** 2)) < 0.8
    methods = reader.saved(reader.section("methods"), "Save as text").read_text("utf-8")
    assert re.search(r"The model of y is (a weighted mean [^:]*: )?a quadratic", methods)


def test_the_methods_name_only_what_was_used(read):
    methods = read("mixture").section("methods").inner_text()
    assert "4-fold" in methods and "network" not in methods


def test_nothing_learned_offers_no_answers(read):
    reader = read("nothing")
    expect(reader.page.locator(".answer")).to_contain_text("Nothing was learned")
    expect(reader.section("methods")).to_contain_text("no candidate clearly beat the mean")
    assert "What if" not in reader.titles()


def test_odd_text_stays_text_and_figures_can_be_saved(read):
    reader = read("odd text")
    assert set(reader.control("clay").locator("option").all_inner_texts()) == set(reader.run.data["clay"])
    assert not reader.page.locator("img").count()
    assert "'=1+1" in reader.table("the-worst-rows")["clay"].tolist()
    network = reader.section("the-single-network")
    assert reader.saved(network, "PNG").read_bytes().startswith(b"\x89PNG")
    assert "oven [°C] &lt;max" in reader.saved(network, "SVG").read_text("utf-8").replace("&#60;", "&lt;")


def test_a_sorted_table_is_saved_at_full_precision(read):
    reader = read("mixture")
    reader.section("leaderboard").get_by_role("button", name="RMSE").click()
    assert reader.table("leaderboard")["rmse"].tolist() == sorted(reader.run.leaderboard["rmse"])


def test_the_diffusion_headline_counts_failed_curves(read):
    expect(read("diffusion").page.locator(".answer p").first).to_have_text(
        "1 of 3 curves failed to give a diffusivity."
    )


def test_the_fire_page_says_what_its_bars_hold(read):
    reader = read("fire")
    tests = reader.table("time-to-ignition-s")
    held = tests["measured"].between(tests["lo"], tests["hi"]).mean()
    expect(reader.section("time-to-ignition-s")).to_contain_text(
        f"The bars hold {held:.0%} of these {len(tests)} tests"
    )
    assert "PMMA" in set(tests["polymer"])


def test_the_tga_page_gives_peaks_and_energies(read):
    reader = read("tga")
    assert reader.table("each-curve").query("material == 'polymer'")["peak_C"].between(425, 475).all()
    said = reader.hover(reader.section("activation-energy").locator("figure").last.locator(".point").first)
    assert float(re.search(r"\(kJ/mol\): ([\d.]+)", said)[1]) == pytest.approx(240, abs=5)


def test_a_heating_rate_has_one_colour(run_of):
    by_temperature, _, by_time, _ = run_of("tga paper").page().sections[0].charts
    assert {each.name: each.colour for each in by_temperature.series} == {
        each.name: each.colour for each in by_time.series
    }


def test_many_runs_are_ranked(read):
    reader = read("many")
    assert reader.table("scores")["rmse"].tolist() == [each["rmse"] for each in reader.run.summary["runs"]]


@pytest.mark.parametrize("kind", ["table", "additives", "campaign", "diffusion", "fire", "tga", "tga_paper"])
def test_a_released_run_has_a_page(read, released, tmp_path, kind):
    run = OpenedRun.open(shutil.copytree(released / kind, tmp_path / "run"))
    jm.write_report(run, figure_files=False)
    assert read(run).page.locator("figure .main-svg").count()


def test_an_exhaustive_sweep_gets_its_report_and_figure_files_on_request(command, cases, tmp_path):
    options = ("--exhaustive", "--layers", 1, "--upper", "2-4", "--lower", "2-3", "--trainer", "momentum")
    command("sweep", cases / "clean.csv", "--target", "strength", *options, "--out", tmp_path, report=True)
    assert not (tmp_path / "report.html").exists()
    figures = command("report", tmp_path, "--json").json["figures"]
    assert len(figures) == 2 * (tmp_path / "report.html").read_text("utf-8").count('data-script="charts"') == 12


def test_only_a_network_with_a_hidden_layer_has_a_diagram():
    start = taking([0, 1]), Clip(-np.ones(2), np.ones(2))
    end = linear(2), Exp(9.0), Clip(np.zeros(1), np.full(1, np.inf))
    network = Dense(np.ones((3, 2)), np.zeros(3), "tanh"), linear(1, 1, 1)
    *links, neurons = network_diagram((*start, *network, *end), ["a", "b"], "y").series
    assert [each.notes.count("weight 1") for each in links] == [6, 3] and len(neurons.x) == 6
    line = (linear(1, 1),)
    quadratic = Products(np.array([0]), np.array([1])), linear(1, 1, 1)
    for learner in (line, quadratic, (Median((network, network)),)):
        assert network_diagram((*start, *learner, *end), ["a", "b"], "y") is None
