import numpy as np
import pytest

from jaxmodels.errors import InputError
from jaxmodels.tga.analysis import analyse, dtg, replicates
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.ramp import dry_temperature_C, main_ramp, window
from jaxmodels.tga.settings import Reading

MOIST = ((8, 70, 5), (72, 350, 10))


def run(steps=MOIST, programme=((0, 30), (57, 600)), noise=0.0):
    """10 mg that loses logistic steps of (%, centre, width), under a programme of (minute, °C)."""
    minutes = np.arange(0, programme[-1][0] + 0.01, 0.02)
    celsius = np.interp(minutes, *zip(*programme, strict=True))
    hottest = np.maximum.accumulate(celsius)
    lost = sum((pct / (1 + np.exp((centre - hottest) / width)) for pct, centre, width in steps), 0 * minutes)
    jitter = np.random.default_rng(0).normal(0, noise, (2, len(minutes)))
    return Curve("run", 60 * minutes, celsius + 5 * jitter[0], 10 - (lost + jitter[1]) / 10)


def test_figures_of_a_logistic_step():
    analysis = analyse(run(), Reading())
    assert [peak.temperature_C for peak in analysis.peaks] == [70, 350]
    assert (analysis.dtg_peak_C, analysis.dry_C) == (350, 120)
    assert analysis.onset_C == pytest.approx(350 - 2 * 10, abs=0.05)
    assert analysis.t5_C == analysis.t5_as_read_C == pytest.approx(70 + 5 * np.log(5 / 3), abs=0.05)
    assert analysis.t5_dry_C == pytest.approx(350 + 10 * np.log(4.6 / 67.4), abs=0.05)
    assert analysis.t50_C == pytest.approx(350 + 10 * np.log(42 / 30), abs=0.05)
    stages = {stage.name: stage.mass_pct for stage in analysis.stages}
    assert stages == pytest.approx({"moisture": 8, "decomposition": 72, "residue": 20}, abs=0.01)
    assert dtg(window(run(), None, None, "as-read"))[1].max() == pytest.approx(72 / 40, rel=1e-3)


def test_dry_basis_between_two_temperatures():
    ramp = window(run(), 150.05, 350, "dry")
    ends = np.array([ramp.time_s, ramp.temperature_C, ramp.mass_pct])[:, [0, -1]]
    assert ends == pytest.approx(np.array([[0, 199.95 * 6], [150.05, 350], [100, 5600 / 92]]))
    assert analyse(run(), Reading(basis="dry", to_C=350)).residue_pct == pytest.approx(5600 / 92, abs=0.01)
    with pytest.raises(InputError, match="heats from 30 to 600"):
        window(run(), 700, None, "dry")


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(
    ("programme", "ends", "rate"),
    [
        (((0, 30), (20, 30), (77, 600), (120, 600), (130, 40)), (30, 600), 10),
        (((0, 30), (8, 110), (38, 110), (48, 610)), (110, 610), 50),
        (((0, 30), (2.5, 280), (77.5, 430)), (280, 430), 2),
        (((0, 30), (94, 500), (99, 50), (139, 850)), (30, 500), 5),
        (((0, 30), (31, 340), (31.2, 370), (32, 350), (57, 600)), (30, 600), 10),
    ],
    ids=["holds and cooling", "drying first", "jump first", "burn-off after", "self-heating"],
)
def test_the_main_ramp(programme, ends, rate, noise):
    curve = run(programme=programme, noise=noise)
    assert curve.temperature_C[main_ramp(curve)][[0, -1]] == pytest.approx(ends, abs=4)
    assert window(curve, None, None, "as-read").rate_K_min == pytest.approx(rate, rel=0.01)


def test_noise_makes_no_peaks():
    assert [peak.temperature_C for peak in analyse(run(noise=0.05), Reading()).peaks] == pytest.approx([70, 350], abs=4)


def test_a_ramp_that_ends_while_the_loss_quickens():
    assert analyse(run(), Reading(to_C=340)).dtg_peak_C == 340


def test_the_dry_temperature_moves_only_when_it_must():
    assert dry_temperature_C([run(), run(programme=((0, 150), (45, 600)))]) == 150
    assert 40 < dry_temperature_C([run([(90, 150, 10)])]) <= 100
    assert 130 < dry_temperature_C([run([(10, 110, 8), (70, 350, 10)])]) < 170


def test_undefined_figures_are_none():
    analysis = analyse(run(steps=()), Reading())
    assert (analysis.dtg_peak_C, analysis.onset_C, analysis.t5_C, analysis.t50_C) == (None,) * 4
    assert analysis.residue_pct == 100
    with pytest.raises(InputError, match="no heating ramp"):
        main_ramp(run(programme=((0, 300), (60, 300))))


def test_replicates_share_a_rate():
    curves = [*(run([(80, centre, 10)]) for centre in (348, 350, 352)), run(programme=((0, 30), (30, 630)))]
    (group,) = replicates([analyse(curve, Reading()) for curve in curves])
    assert (len(group.files), group.mean["dtg_peak_C"], group.sd["dtg_peak_C"]) == (3, 350, 2)


def test_the_command(tmp_path, command):
    curve, path = run(), tmp_path / "run.csv"
    table = np.column_stack([curve.time_s, curve.temperature_C, curve.mass])
    np.savetxt(path, table, "%.5f", ",", header="Time (s),Temperature (C),Mass (mg)", comments="")
    (record,) = command("tga", "read", path, "--from-C", 150, "--basis", "dry", "--json").json
    expected = {"file": "run.csv", "rows": 2851, "dtg_peak_C": 350, "from_C": 150, "basis": "dry", "mass_unit": "mg"}
    assert {name: record[name] for name in expected} == pytest.approx(expected)
    assert record["residue_pct"] == pytest.approx(2000 / 92)
    copied = command("tga", "read", path, path)
    assert "is a copy of run.csv" in copied.err and "2 runs" not in copied.out
    again = tmp_path / "again.csv"
    np.savetxt(
        again, table + np.array([0, 1, 0]), "%.5f", ",", header="Time (s),Temperature (C),Mass (mg)", comments=""
    )
    shown = command("tga", "read", path, again).out
    assert all(text in shown for text in ("mass from Mass (mg)", "30.0 to 600.0 °C, as-read", "2 runs at 10 K/min"))
