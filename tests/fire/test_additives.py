import numpy as np
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.features.deriving import derive
from jaxmodels.fire import additives
from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.fire.formulations import understand
from jaxmodels.runs.run import open_run
from jaxmodels.tables.dataset import prepare
from jaxmodels.tables.loading import load_table
from jaxmodels.tables.reading import from_frame


def understood(data, **options):
    spec = AdditivesSpec(**options)
    return understand(load_table(data, spec), spec)


def indices(data, **options):
    return pd.DataFrame(understood(data, **options).indices)


@pytest.fixture
def formulations():
    """Two resins at two fluxes. Every 1% of additive raises the index by a factor of e^0.06."""
    frame = pd.MultiIndex.from_product(
        [["PS", "PP"], [35, 50], range(0, 35, 5)], names=["matrix", "heat_flux_kW_m2", "ath_pct"]
    ).to_frame(index=False)
    gain, resin = np.exp(frame["ath_pct"] / 100), np.where(frame["matrix"] == "PS", 1, 1.5)
    flux = frame["heat_flux_kW_m2"]
    return frame.assign(
        tti_s=2000 / flux * gain, phrr_kW_m2=20 * flux * resin / gain**3, thr_MJ_m2=90 * resin / gain**2
    )


def test_the_index_compares_with_the_plain_resin_at_the_same_flux(formulations):
    found = understood(formulations)
    assert indices(formulations)["fri"].to_numpy() == pytest.approx(np.exp(0.06 * formulations["ath_pct"]))
    assert found.spec.target == ("fri", "tti_s", "phrr_kW_m2", "thr_MJ_m2")
    dataset = prepare(found.table, found.spec)
    assert [column.name for column in dataset.inputs] == ["matrix", "heat_flux_kW_m2", "ath_pct"]
    assert len(set(dataset.groups)) == 14


def test_the_plain_resin_may_be_in_columns_or_named(formulations):
    beside = formulations.assign(tti_neat_s=50, phrr_neat_kW_m2=1000, thr_neat_MJ_m2=90)
    assert indices(beside)["fri"][0] == pytest.approx((90 * 1000 / 50) / (90 * 700 / (2000 / 35)))
    named = indices(formulations, plain_rows="2")
    assert named["line"].tolist() == list(range(1, 8))
    assert named["fri"][:3].tolist() == pytest.approx(np.exp([-0.3, 0, 0.3]))
    with pytest.raises(InputError, match="no data on line 99"):
        understood(formulations, plain_rows="99")


def test_outcomes_are_not_inputs_and_impossible_ones_are_named(formulations):
    frame = formulations.assign(LOI=20 + formulations["ath_pct"] / 3, series=formulations.index // 7)
    frame["Delta LOI(%)"], frame["loi_neat_pct"] = frame["LOI"] - 20, 17 + frame["series"]
    frame.loc[3, "LOI"] = 298
    found = understood(frame, target="loi")
    dataset = prepare(found.table, found.spec)
    assert [column.name for column in dataset.inputs] == ["matrix", "heat_flux_kW_m2", "ath_pct", "loi_neat_pct"]
    assert (dataset.targets["LOI"].max(), len(dataset.x), len(set(dataset.groups))) == (30, 27, 4)
    assert "Set aside as impossible: 'LOI' of 298 on line 4." in dataset.notes
    assert any("Not used as inputs" in note and "'Delta LOI(%)'" in note for note in dataset.notes)


def test_the_derived_inputs_can_be_made_again_for_new_rows(formulations, tmp_path):
    rng, rows = np.random.default_rng(0), len(formulations)
    frame = formulations.assign(
        TGAP=rng.uniform(300, 400, rows),
        dTGA=rng.uniform(0, 40, rows),
        Type=rng.choice(["clay", "carbon"], rows),
        Nanoparticle=rng.choice(["MMT", "CNT"], rows),
        Flammability=rng.uniform(1, 3, rows),
        IFR=rng.integers(0, 2, rows),
    )
    run = additives.fit(frame, tmp_path / "run", target="fri", learners="linear", workers=1)
    table = derive(from_frame(frame), run.model.derived).table
    assert table.numbers("TGAP + dTGA / 2") == pytest.approx(frame["TGAP"] + frame["dTGA"] / 2)
    assert table.numbers("Flammability / (IFR + 1)") == pytest.approx(frame["Flammability"] / (frame["IFR"] + 1))
    assert table.text("matrix × Type")[0] == f"PS × {frame['Type'][0]}"
    assert table.text("matrix × Nanoparticle")[0] == f"PS × {frame['Nanoparticle'][0]}"
    predicted = run.predict(frame)["fri_pred"].to_numpy()
    assert predicted == pytest.approx(np.exp(0.06 * frame["ath_pct"]), rel=0.05)
    named = understood(frame.rename(columns={"dTGA": "T2"}), tga_after="T2")
    assert derive(named.table, named.formulas).table.numbers("(TGAP + T2) / 2") == pytest.approx(
        (frame["TGAP"] + frame["dTGA"]) / 2
    )


def test_the_command_writes_an_ordinary_run(command, formulations, tmp_path):
    data, out = tmp_path / "data.csv", tmp_path / "run"
    formulations.to_csv(data, index=False)
    summary = command("fire", "additives", data, "--out", out, "--learners", "linear", "--workers", 1, "--json").json
    assert min(scores["r2"] for scores in summary["scores"].values()) > 0.99
    assert summary["fri"][1] == {"line": 3, "fri": pytest.approx(np.exp(0.3))}
    new = pd.DataFrame({"matrix": ["PP"], "heat_flux_kW_m2": [50], "ath_pct": [12]})
    assert open_run(out).predict(new)["fri_pred"][0] == pytest.approx(np.exp(0.72), rel=0.01)


def test_a_table_with_nothing_to_model_is_refused(formulations):
    with pytest.raises(InputError, match="--target"):
        understood(formulations[["matrix", "ath_pct"]])


def test_the_public_tables(public_data):
    folder = public_data / "flame_retardants"
    brominated = pd.read_csv(folder / "faa_brominated.csv")
    index = indices(brominated.drop(columns="fri"))["fri"]
    assert index.tolist() == pytest.approx(brominated["fri"].dropna().tolist(), abs=1e-3)
    pla = understood(folder / "pla_additives.csv")
    assert set(pla.table.frame) - {*pla.spec.ignore, *pla.spec.target} == {"series", "SMILES", "addition amount"}
    epoxy = understood(folder / "epoxy_phosphorus.csv", target="loi_pct")
    assert np.nanmax(epoxy.table.numbers("loi_pct")) < 100
    assert epoxy.spec.smiles == ("fr_smiles", "hardener_smiles", "epoxy_smiles")


def test_a_formulation_far_better_than_the_rest_is_kept(formulations, tmp_path):
    formulations.loc[6, "phrr_kW_m2"] /= 30
    run = additives.fit(formulations, tmp_path, target="fri", learners="linear", workers=1)
    assert len(run.predictions) == len(formulations)
    assert run.predictions["measured"].max() == pytest.approx(30 * np.exp(1.8))


def test_the_bundled_example(command, tmp_path):
    summary = command(
        "fire", "additives", "example:additives", "--out", tmp_path, "--learners", "linear", "--json"
    ).json
    assert "phrr_kW_m2" in summary["scores"]
    assert max(row["fri"] for row in summary["fri"]) > 1
