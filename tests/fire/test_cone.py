import json

import numpy as np
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.fire import cone

FIXED = ["file", "heat_flux_kW_m2", "tti_s", "phrr_kW_m2", "hrr180_kW_m2", "hrr300_kW_m2", "thr_MJ_m2", "sea_m2_kg"]


def faa(path, rates=(100, 200, 300, 400, 300, 200, 100), length=None):
    length = length or len(rates)
    header = [
        f"Test Length         :  {length} secs",
        "Sample Surface Area : 0.00880 m²",
        "Radiant Heat Flux   :  35.0 kW/m²",
        "Sample Material     : ",
        "  NYLON 6",
        "─────── Test Results ───────",
        f"Peak Heat Release Rate         :   {max(rates[:length])} kW/m² at 4.00 secs",
        "Average Heat Release Rate  T180:   210.50 kW/m²",
        "Average Heat Release Rate  T300:     0.00 kW/m²",
        "Total Heat Released            :    61.20 MJ/m²",
        "Average Specific Ext Area      :   123.00 m²/kg",
        "Time to Sustained Ignition     :    21.50 secs",
    ]
    table = [" Scan\t  HRR\t  Time", " \t (kW/m2)\t secs", *(f" {i}\t {r}\t {i + 1}\t" for i, r in enumerate(rates))]
    path.write_bytes("\r\n".join([*(f"\0{line}\0" for line in header), *table]).encode("cp437"))
    return path


def fsri(folder):
    """A steady fire: 0.02 kg/s of exhaust with 19% oxygen, smoke of 1/m, and 0.1 g/s of mass loss."""
    scalar, scan = folder / "PP_Cone_HF25Scalar_R1.csv", folder / "PP_Cone_HF25Scan_R1.csv"
    scalar.write_text(
        "TEST IDENT,PP_1\nHEAT FLUX,25\nSURF AREA,0.01\nC FACTOR,0.04\nTIME TO IGN,10\nEND OF TEST TIME,100\n"
        "PRE TEST CMT,Dimensions: 100 x 100 x 3.20 mm\n"
    )
    rows = [f"{i + 1},{i / 4},126.85,79.85,100,19,{500 - i / 40},0.5" for i in range(1000)]
    header = "Names,Time,Stack TC,Smoke TC,Exh Press,O2 Meter,Sample Mass,Ext Coeff\nGain,,1,1,1,1,1,1\n"
    scan.write_text(header + "Baseline,,25,25,100,21,0,-0.5\n" + "\n".join(rows) + "\n1001,250,25,25,100,,475,0\n")
    return scan, scalar


def curves(path):
    rows = [f"{t},{t},{100 if t <= 50 else ''},1,1" for t in range(201)]
    path.write_text("\n".join(["Time after Ignition,PP_R1,PP_R2,Mean,Std. Dev.", *rows]))
    return path


def test_an_faa_report_gives_its_results_and_null_for_a_zero(command, tmp_path):
    (test,) = command("fire", "read", faa(tmp_path / "a.txt"), "--json").json
    assert list(test)[:8] == FIXED
    assert [test[name] for name in FIXED] == ["a.txt", 35, 21.5, 400, 210.5, None, 61.2, 123]
    assert (test["material"], test["flags"], test["usable"]) == ("NYLON 6", "", True)


@pytest.mark.parametrize("tail", [(8900, 9000, 8950, 8990), (100, 2500, 100, 100)])
def test_a_false_spike_is_flagged_beside_the_true_peak(tmp_path, tail):
    rates = (100, 200, 300, 400, 300, 200, 100, 100, 100, 100, *tail)
    test = cone.read(faa(tmp_path / "a.txt", rates)).iloc[0]
    assert (test.phrr_kW_m2, test.phrr_without_spikes_kW_m2) == (max(tail), 400)
    assert (test["flags"], test.usable) == ("hrr_spike", False)
    assert cone.read(faa(tmp_path / "ended.txt", rates, length=10)).iloc[0].usable


def test_a_scan_gives_heat_release_by_oxygen_consumption(tmp_path):
    scan, scalar = fsri(tmp_path)
    rate = 1.10 * 13_100 * 0.02 * 0.02 / (1.105 - 1.5 * 0.19) / 0.01
    for files in ([scan], [scalar], [scalar, scan]):
        (test,) = cone.read(files).itertuples()
        assert (test.file, test.heat_flux_kW_m2, test.tti_s, test.thickness_mm) == (scan.name, 25, 10, 3.2)
        assert [test.phrr_kW_m2, test.hrr180_kW_m2, test.thr_MJ_m2] == pytest.approx([rate, rate, rate / 10])
        assert test.sea_m2_kg == pytest.approx(200, rel=0.02)
        assert np.isnan(test.hrr300_kW_m2)
    scalar.unlink()
    with pytest.raises(InputError, match="needs its Scalar file"):
        cone.read(scan)


def test_a_table_of_curves_gives_each_replicate(tmp_path):
    tests = cone.read(curves(tmp_path / "PP_HRRPUA_75.csv"))
    assert tests[["test_id", "heat_flux_kW_m2", "phrr_kW_m2", "thr_MJ_m2"]].to_numpy().tolist() == [
        ["PP_R1", 75, 200, 20],
        ["PP_R2", 75, 100, 5],
    ]
    assert tests["hrr180_kW_m2"].tolist() == pytest.approx([90, np.nan], nan_ok=True)
    assert tests["tti_s"].isna().all()


def test_out_writes_the_columns_for_a_fit(command, tmp_path):
    file, out = faa(tmp_path / "a.txt"), tmp_path / "tests.csv"
    assert command("fire", "read", file, "--smiles", "*CC*", "--thickness", 6, "--out", out).code == 0
    row = pd.read_csv(out).iloc[0]
    assert (row.smiles, row.thickness_mm, row.phrr_kW_m2, row.usable) == ("*CC*", 6, 400, 1)


def test_a_foreign_file_is_refused(command, tmp_path):
    (tmp_path / "x.csv").write_text("a,b\n1,2\n")
    ran = command("fire", "read", tmp_path / "x.csv")
    assert ran.code == 2
    assert "x.csv has no time column" in ran.err


def test_damage_is_read_or_refused_but_never_crashes(tmp_path):
    from jaxmodels.tables.writing import records

    rng, refused = np.random.default_rng(0), 0
    pieces = [b"", b"\n", b",", b"\t", b'"', b"-", b"0", b"inf", b"1e999", b"\xff", b":", b"\0"]
    for path in (faa(tmp_path / "a.txt"), *fsri(tmp_path), curves(tmp_path / "PP_HRRPUA_75.csv")):
        whole = path.read_bytes()
        for _ in range(60):
            data = bytearray(whole[: rng.integers(1, 700)] if rng.random() < 0.3 else whole)
            for at in rng.integers(0, min(len(data), 700), 3):
                data[at : at + rng.integers(0, 8)] = pieces[rng.integers(len(pieces))]
            path.write_bytes(data)
            try:
                json.dumps(records(cone.read(path)), allow_nan=False)
            except InputError:
                refused += 1
        path.write_bytes(whole)
    assert 20 < refused < 220


def test_the_public_files_give_their_known_values(public_data):
    raw = public_data / "cone" / "raw"
    expected = pd.read_csv(raw.parent / "raw_expected.csv")
    tests = cone.read(raw / name for name in expected["file"])
    expected.loc[4, "phrr_kW_m2"] = np.nan  # FSRI's own figure is from oxygen alone
    stated = expected[FIXED[1:]]
    assert tests[FIXED[1:]].where(stated.notna()).to_numpy() == pytest.approx(stated.to_numpy(), rel=1e-4, nan_ok=True)
    assert tests["flags"].tolist() == expected["flags"].fillna("").tolist()
    assert tests["phrr_without_spikes_kW_m2"][3] == pytest.approx(294.686)
    published = cone.read(raw / "HDPE_HRRPUA_50.csv")
    assert published["flags"].tolist() == ["", "cut_short", "cut_short", "cut_short"]
    # Polyethylene gives 47.8 MJ/kg by oxygen alone, which is more than it holds, and 43.5 with CO₂ and CO.
    assert tests["thr_MJ_m2"][4] / published["thr_MJ_m2"][0] == pytest.approx(43.5 / 47.8, abs=0.003)
