"""Asking "what if" of a page, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import jaxmodels as jm
from jaxmodels.features.formulas import FORMULAS
from jaxmodels.fire import estimates

pytestmark = pytest.mark.slow

SETTING = {"oven (°C)": 143.7, "coats": 2, "primer": "primer F"}


def predicted(run, setting):
    row = run.predict(pd.DataFrame([setting])).iloc[0]
    return [
        row.filter(like=f"{name}_p_").tolist()
        if name in run.model.classes
        else [row[f"{name}_{part}"] for part in ("pred", "lo", "hi")]
        for name in run.summary["scores"]
    ]


def assert_same(found, expected):
    np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected), rtol=1e-6)


def test_every_response_is_that_of_predict(read):
    reader = read("several")
    reader.set(SETTING)
    assert_same(reader.answers(), predicted(reader.run, SETTING))
    expect(reader.page.locator(".domain")).to_have_text("Within the training data.")

    reader.page.get_by_role("slider", name="coats").press("ArrowRight")
    assert_same(reader.answers(), predicted(reader.run, SETTING | {"coats": 3}))
    reader.set({"coats": 3.7})
    reader.control("coats").blur()
    assert reader.control("coats").input_value() == "4"
    reader.wait()
    labels = reader.page.locator("figure", has_text="gloss, by primer").locator(".ytick").all_text_contents()
    assert sorted(labels) == sorted(set(reader.run.data["primer"]))


@pytest.mark.parametrize("options", [{"learners": "xgboost"}, {"learners": "gp", "log_target": True}, {"layers": 2}])
def test_one_learner_agrees_with_predict(read, cases, tmp_path, options):
    run = jm.fit(cases / "tiny_target.csv", "strength", tmp_path, inputs="oven,hold", folds=2, **options)
    jm.write_report(run, figure_files=False)
    reader, setting = read(run), {"oven": 83, "hold": 4.1}
    reader.set(setting)
    assert_same(reader.answers(), predicted(run, setting))


def test_it_says_when_predict_would_flag_a_setting(read):
    reader, said = read("several"), []
    settings = pd.DataFrame([SETTING] * 8).assign(**{"oven (°C)": np.linspace(20, 300, 8), "coats": [1, 5, 9, 3] * 2})
    for setting in settings.to_dict("records"):
        reader.set(setting)
        said.append(reader.page.locator(".domain.warning").count() == 1)
    assert said == reader.run.predict(settings)["extrapolating"].tolist()
    assert 0 < sum(said) < len(said)
    expect(reader.page.locator(".domain")).to_contain_text("oven (°C) is above the highest measured")
    reader.wait()
    curve = pd.read_csv(reader.saved(reader.page.locator("figure", has_text="gloss, by oven"), "CSV"))
    assert curve.dropna(subset="note")["oven (°C)"].min() < 220


def test_the_map_has_contours_the_rows_and_the_optimum(read):
    reader = read("several")
    surface = reader.page.locator(".surface figure")
    assert surface.locator(".contourlevel").count() > 3
    assert surface.locator(".scatterlayer .point").count() == len(reader.run.data) + 2
    reader.page.get_by_role("button", name="Go there").click()
    reader.wait()
    assert float(reader.control("oven (°C)").input_value()) == pytest.approx(160, abs=5)
    assert reader.control("coats").input_value() == "5"


def test_a_mixture_keeps_its_sum_and_has_a_triangle(read):
    reader = read("mixture")
    reader.set({"solvent": 70})
    setting = {name: float(reader.control(name).input_value()) for name in ("resin", "filler", "solvent")}
    assert sum(setting.values()) == pytest.approx(100) and setting["solvent"] == 70
    assert_same(reader.answers(), predicted(reader.run, setting))
    reader.wait()
    surface = reader.page.locator(".surface figure")
    assert "solvent = 100" in surface.locator(".annotation").all_text_contents()
    drawn = pd.read_csv(reader.saved(surface, "CSV"))
    np.testing.assert_allclose(drawn[list(setting)].sum(axis="columns"), np.full(len(drawn), 100))
    assert len(drawn) > 300
    effects = reader.table("what-matters-and-which-way").iloc[0]
    assert (effects["input"], effects["direction"]) == ("solvent", "y rises")


def test_derived_inputs_follow_their_sources(read):
    reader = read("additives")
    assert {each.kind for each in reader.run.model.derived} == set(FORMULAS)
    names = reader.page.locator(".control [name]").evaluate_all("(all) => all.map((each) => each.name)")
    setting = reader.run.data[names].dropna().to_dict("records")[3]
    reader.set(setting)
    assert_same(reader.answers(), predicted(reader.run, setting))


def test_any_polymer_flux_and_thickness(read):
    reader = read("fire")
    reader.set({"Polymer": "PE", "Heat flux": 62, "Thickness": 4.4})
    expected = estimates.predict(reader.run.folder.path, "*CC*", flux=62, thickness=4.4)
    results = [[expected[f"{name}_{part}"] for part in estimates.PARTS] for name in reader.run.summary["scores"]]
    assert_same(reader.answers(), results)
    reader.set({"Heat flux": -5})
    expect(reader.page.locator("output").first).to_have_text("Time to ignition: no value")
    (doubt,) = estimates.predict(reader.run.folder.path, "*CC*", flux=15)["notes"]
    assert "the heat flux is beyond what was measured" in doubt


@pytest.mark.parametrize(("kind", "rate"), [("tga", 0.9), ("tga", 13.7), ("tga", 77), ("tga paper", 13.7)])
def test_any_heating_rate(read, kind, rate):
    reader = read(kind)
    model = reader.run.model
    reader.set({"Heating rate": rate, "Temperature": 330})
    drawn = pd.read_csv(reader.saved(reader.section("what-if"), "CSV")).query("series == 'predicted'")
    celsius = drawn["Temperature (°C)"].to_numpy()
    expected = model.predict((celsius - celsius[0]) * 60 / rate, celsius, model.fractions[0])["mass_pct"]
    np.testing.assert_allclose(drawn["Mass (%)"], expected, atol=0.1)
    assert reader.answers()[0][0] == pytest.approx(np.interp(330, celsius, expected), abs=0.1)
    assert reader.page.locator(".domain.warning").count() == (rate != 13.7)


def test_one_input_is_drawn_through_its_rows(read):
    reader = read("formula")
    drawn = pd.read_csv(reader.saved(reader.section("what-if"), "CSV"))
    np.testing.assert_allclose(drawn.query("series == 'measured'")["y"], reader.run.data["y"])
    assert reader.table("your-formula")["parameter"].tolist() == ["a", "k"]
