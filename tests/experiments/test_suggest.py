import io

import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.experiments import design, suggest

RANGES = ["a=0:10", "b=100:200", "kind=p,q,r"]


def measured(sheet):
    y = 50 - (sheet["a"] - 7) ** 2 - ((sheet["b"] - 130) / 10) ** 2 + 15 * (sheet["kind"] == "q")
    return sheet.assign(y=y, cost=sheet["a"] + sheet["b"] / 100)


@pytest.fixture
def runs():
    return measured(design(RANGES, kind="space-filling", runs=18).sheet)


def test_from_two_rows_it_climbs_to_the_peak_and_its_own_sheets_can_be_fed_back():
    runs = measured(pd.DataFrame({"a": [1, 2], "b": [190, 170], "kind": ["p", "p"]}))
    for _ in range(6):
        sheet = suggest(runs, maximize="y", factor=RANGES, ignore="cost", batch=4).sheet
        assert list(sheet) == ["a", "b", "kind", "y_pred", "y_lo", "y_hi"]
        runs = pd.concat([runs, measured(sheet)])
    assert runs["y"].max() > 64.5
    assert not runs.duplicated(["a", "b", "kind"]).any()


def test_requirements_constraints_and_values_to_hit(runs):
    cheap = suggest(runs, maximize="y", require={"cost": (None, 6)}, constraint="b >= 30*a + 40").sheet
    assert (cheap["b"] >= 30 * cheap["a"] + 40).all() and (cheap["cost_chance"] > 0.5).all()
    assert measured(cheap)["cost"].max() < 6.3
    assert measured(suggest(runs, target={"cost": 4}, ignore="y").sheet)["cost"].tolist() == pytest.approx(
        [4] * 5, abs=0.5
    )


def test_candidates_come_back_whole_and_never_twice(command, runs, tmp_path):
    pool = design(RANGES, kind="space-filling", runs=60, seed=1).sheet
    pool = pd.concat([runs[list(pool)], pool, pool]).assign(name=[f"batch {number}" for number in range(138)])
    pool.to_csv(tmp_path / "pool.csv", index=False)
    asked = ["suggest", tmp_path / "runs.csv", "--maximize", "y", "--candidates", tmp_path / "pool.csv"]
    runs.to_csv(tmp_path / "runs.csv", index=False)
    first = pd.read_csv(io.StringIO(command(*asked).out))
    assert len(first.merge(pool)) == 5 and measured(first)["y"].min() > measured(pool)["y"].median()
    pd.concat([runs, first]).to_csv(tmp_path / "runs.csv", index=False)  # planned, and not yet measured
    rest = pd.DataFrame(command(*asked, "--batch", 200, "--json").json)
    assert len(rest) == 55 and not pd.concat([runs, first, rest]).duplicated(["a", "b", "kind"]).any()


def test_molecules_like_the_good_ones_are_chosen():
    tails = ["C" * length for length in range(1, 9)]
    pool = pd.DataFrame({"smiles": [tail + head for head in ("O", "Cl", "c1ccccc1", "N") for tail in tails]})
    runs = pool[1::4].assign(y=lambda rows: 10.0 * rows["smiles"].str.contains("c1") + rows["smiles"].str.len() / 10)
    assert suggest(runs, maximize="y", candidates=pool, batch=2).sheet["smiles"].str.contains("c1").all()


def test_a_mixture_keeps_its_total():
    runs = design(["a=0:100", "b=0:100", "c=0:100"], kind="mixture", runs=7).sheet
    sheet = suggest(runs.assign(y=runs["a"] * runs["b"]), maximize="y").sheet
    assert sheet[list(runs)].sum(axis="columns").tolist() == pytest.approx([100] * 5)


def test_a_run_lends_its_own_predictions(runs, tmp_path):
    run = jm.sweep(runs.drop(columns="cost"), "y", tmp_path, learners="reduced")
    sheet = suggest(tmp_path, maximize="y", batch=3).sheet
    assert sheet["y_pred"].tolist() == pytest.approx(run.predict(sheet[["a", "b", "kind"]])["y_pred"].tolist())
    assert measured(sheet)["y"].max() > 64


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (1, "--maximize y --factor a=0:1", "needs 2 rows"),
        (9, "", "Say what"),
        (9, "--maximize kind", "kind"),
        (9, "--maximize y --factor y=0:1", "both"),
    ],
)
def test_refusals(command, runs, tmp_path, rows, options, message):
    runs[:rows].to_csv(tmp_path / "runs.csv", index=False)
    ran = command("suggest", tmp_path / "runs.csv", *options.split())
    assert ran.code == 2 and message in ran.err


def test_a_mixtures_exact_total_keeps_all_its_digits():
    a, b = pd.Series([1, 5, 2, 7, 3, 4.5, 6, 2.5]), pd.Series([4, 1, 6, 2.25, 3, 5, 4, 1.5])
    found = suggest(pd.DataFrame({"a": a, "b": b, "c": 12.75 - a - b, "y": a * b}), maximize="y", batch=2)
    assert found.sheet[["a", "b", "c"]].sum(axis="columns").tolist() == pytest.approx([12.75, 12.75])
