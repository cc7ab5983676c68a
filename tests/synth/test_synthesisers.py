import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from jaxmodels import InputError
from jaxmodels.synth import measure_fidelity, synthesise
from jaxmodels.synth.triplet_vae import triplet_loss

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def real():
    rng = np.random.default_rng(0)
    x, resin = rng.uniform(-1, 1, 300).round(3), rng.choice(["epoxy", "NA", "pla"], 300, p=[0.6, 0.3, 0.1])
    return pd.DataFrame(
        {
            "x": x,
            "resin": resin,
            "cycles": rng.integers(100, 1000, 300),
            "tiny": [np.nan if row % 5 == 0 else float(f"{rng.integers(100, 999)}e-11") for row in range(300)],
            "y": (x**2 + 2 * (resin == "NA")).round(2),
        }
    )


@pytest.mark.parametrize("method", ["bootstrap", "copula", "vae", "triplet-vae", "ctgan", "diffusion"])
def test_rows_keep_types_ranges_precision_and_relations(real, method):
    made = synthesise(real, method, 5000)
    assert len(made) == 5000
    assert made.dtypes.equals(real.dtypes)
    for name, decimals in {"x": 3, "cycles": 0, "tiny": 11, "y": 2}.items():
        values = made[name].dropna()
        assert values.between(real[name].min(), real[name].max()).all()
        assert all(round(value, decimals) == value for value in values)
        assert ks_2samp(values, real[name].dropna()).statistic < 0.04
    assert made["tiny"].isna().mean() == pytest.approx(0.2, abs=0.02)
    shares = real["resin"].value_counts(normalize=True).to_dict()
    assert made["resin"].value_counts(normalize=True).to_dict() == pytest.approx(shares, abs=0.02)
    assert len(made.merge(real)) == (5000 if method == "bootstrap" else 0)
    assert made["y"].corr(made["resin"] == "NA") > (0.5 if method == "copula" else 0.8)
    if method != "copula":  # which cannot bend
        epoxy = made[made["resin"] == "epoxy"]
        assert epoxy["y"].corr(epoxy["x"] ** 2, method="spearman") > 0.6


@pytest.mark.parametrize("method", ["copula", "vae"])
def test_the_seed_decides_the_rows(real, method):
    first, again, other = (synthesise(real, method, 20, seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_pandas_types_and_empty_columns_survive():
    real = pd.DataFrame(
        {
            "count": pd.array([1, None, 30, 7, 12, 19], "Int64"),
            "single": np.array([0.1, 0.7, 0.3, 2.5, 1.1, 0.9], np.float32),
            "cured": [True, False] * 3,
            "grade": pd.Categorical(["a", None, "b"] * 2),
            "fixed": 4.5,
            "empty": np.nan,
        }
    )
    made = synthesise(real, "copula", 3000)
    assert made.dtypes.equals(real.dtypes)
    assert made.isna().mean().tolist() == pytest.approx([1 / 6, 0, 0, 1 / 3, 0, 1], abs=0.04)
    assert set(made["fixed"]) == {4.5}
    assert measure_fidelity(real, made).copies == 0


def test_fidelity_by_hand():
    real = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": list("uuvv")})
    found = measure_fidelity(real, pd.DataFrame({"a": [3.0, 3, 4, 4], "b": list("uvvv")}))
    assert (found.marginal_distances, found.copies) == ({"a": 0.5, "b": 0.25}, 3)
    assert measure_fidelity(real, real)[1:4] == (0, 4, 0)


def test_triplet_loss_wants_codes_ordered_like_labels():
    labels = np.array([[0.0], [1], [5]])
    assert triplet_loss(labels, labels) == 0
    assert triplet_loss(np.zeros((3, 1)), labels) == pytest.approx(4 * 0.5)


def test_command_writes_csv_and_json(command, cases, tmp_path):
    arguments = ("synth", cases / "tiny_target.csv", "--method", "copula", "--rows", 50)
    ran, document = command(*arguments), command(*arguments, "--json").json
    made = pd.read_csv(io.StringIO(ran.out))
    assert made["strength"].tolist() == [row["strength"] for row in document["data"]]
    assert made["strength"].between(1e-10, 1e-6).all()
    assert "0 of 50 rows are copies" in ran.err
    assert command(*arguments, "--json", "--out", tmp_path / "made.csv").json["fidelity"] == document["fidelity"]
    assert (tmp_path / "made.csv").read_text() == ran.out


def test_a_discrete_table_gives_copies_as_written_and_says_so(command, tmp_path):
    lines = [f"{lot},{cured},123456789012" for lot in ("007", "012") for cured in ("true", "false")]
    (tmp_path / "grid.csv").write_text("\n".join(["lot,cured,serial", *lines * 3]))
    ran = command("synth", tmp_path / "grid.csv", "--method", "copula", "--rows", 100)
    assert set(ran.out.splitlines()[1:]) == set(lines)
    assert "100 of 100 rows are copies of real rows: the table is so discrete" in ran.err


@pytest.mark.parametrize(
    ("frame", "rows", "message"),
    [
        (pd.DataFrame({"id": [f"s{n}" for n in range(101)]}), 5, "Leave out 'id' with --ignore"),
        (pd.DataFrame(np.eye(257)), 5, "the limit is 256"),
        (pd.DataFrame(np.eye(20)), 500_001, "from 1 to 500,000"),
        (pd.DataFrame(np.eye(3)), 5, "at least 4 rows"),
    ],
)
def test_limits(frame, rows, message):
    with pytest.raises(InputError, match=message):
        synthesise(frame, "ctgan", rows)
