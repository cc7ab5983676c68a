import re
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from jaxmodels.errors import InputError
from jaxmodels.tga.analysis import analyse
from jaxmodels.tga.readers import read_curve
from jaxmodels.tga.settings import Reading

MINUTES = np.arange(40) / 2
CELSIUS = 30 + 20 * MINUTES
MG = 10 - np.arange(40) / 8


def rows(template, part=slice(None)):
    values = list(enumerate(zip(MINUTES, CELSIUS, MG, strict=True)))[part]
    return "".join(
        template.format(i=i, min=t, s=60 * t, C=c, K=c + 273.15, set=c + 7, mg=m, pct=10 * m, change=m - 10) + "\n"
        for i, (t, c, m) in values
    )


METTLER = "Curve Name:\n  x\nCurve Values:\n   Index   t   Ts   Tr   Value\n   [s]  [°C]  [°C]  [{}]\n"
TRIOS = "[step]\nRamp 20 °C/min\nTime\tTemperature\tWeight\tWeight\nmin\t°C\t%\tmg\n"
LAYOUTS = {
    "mettler": METTLER.format("mW")
    + rows("  {i}  {s}  {C}  {set}  1.5")
    + METTLER.format("mg")
    + rows("  {i}  {s}  {C}  {set}  {mg}")
    + "\nResults:\n  Residue\t33 %\n  \t4.2 mg\n",
    "universal": "CLOSED\nNsig\t3\nSig1\tTime (min)\nSig2\tTemperature (°C)\nSig3\tWeight (mg)\nStartOfData\n-3\t1\t0\n"
    + rows("{min}\t{C}\t{mg}")
    + "-1\t25\t0\n",
    "trios": "Filename\tx\n"
    + "\n".join(TRIOS + rows("{min}\t{C}\t{pct}\t{mg}", part) for part in (slice(9), slice(9, None))),
    "netzsch": "#FORMAT:NETZSCH5\n#DECIMAL:COMMA\n\n##Temp./›C;Time/min;DTG/(%/min);Mass/mg\n"
    + rows(" {C}; {min};;{mg}").replace(".", ","),
    "perkinelmer": "Sample Weight:\t10 mg\n1) TGA Isothermal\n\tTime \tUnsubtracted\tBaseline \tProgram \tSample\n"
    "\t  \tWeight\tWeight\tTemperature\tTemperature\n"
    + "2) TGA Temperature Scan\n".join(
        rows("\t{min}\t{mg}\t0\t{set}\t{C}", part) for part in (slice(9), slice(9, None))
    )
    + "\n\tTEMPERATURE CALIBRATION INPUTS:\n1\t2\n",
    "setaram": "TG :\n Initial Mass : 10 mg\n\nIndex Time  Furnace   Sample  TG  HeatFlow\n"
    + rows("{i}  {s}  {set}  {C}  {change}  -1.5"),
    "setaram csv": "Time (s);Furnace Temperature (°C);Sample Temperature (°C);TG (mg)\n"
    + rows("{s};{set};{C};{mg}").replace(".", ","),
    "units row": "Time,Temperature,Mass\n[s],[K],[mg]\n" + rows("{s},{K},{mg}"),
    "units in names": "My run\n\nmass_mg\tT/°C\tt [min]\n" + rows("{mg}\t{C}\t{min}"),
    "stacked runs": "Time (min),Temp (C),Weight (mg)\n" + rows("{min},{C},{mg}") + rows("{min},{C},{pct}"),
    "newest first": "Time (min),Temp (C),Weight (mg)\n" + rows("{min},{C},{mg}", slice(None, None, -1)),
}


@pytest.fixture
def write(tmp_path):
    def file(text, name="run.txt", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
        return tmp_path / name

    return file


def assert_is_the_run(curve):
    assert np.array([curve.time_s, curve.temperature_C, curve.mass]) == pytest.approx(
        np.array([60 * MINUTES, CELSIUS, MG])
    )
    assert curve.mass_unit == "mg"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(write, layout, encoding):
    assert_is_the_run(read_curve(write(LAYOUTS[layout], encoding=encoding)))


def test_trios_workbook_whose_steps_restart_the_clock(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Details"
    for part in (slice(20), slice(20, None)):
        sheet = book.create_sheet()
        body = np.column_stack([MINUTES[:20], CELSIUS[part], MG[part]]).tolist()
        for row in (["Trace"], ["Time", "Temperature", "Weight"], ["min", "°C", "mg"], *body):
            sheet.append(row)
    book.save(tmp_path / "run.xlsx")
    assert_is_the_run(read_curve(tmp_path / "run.xlsx"))


def test_columns_and_units_are_asked_for_and_not_guessed(write):
    path, given = write("a,b,c\n" + rows("{min},{K},{mg}")), {}
    needed = {"temperature_column": "b", "temperature_unit": "K", "mass_column": "c", "time_column": "a"}
    for option, value in (needed | {"time_unit": "min"}).items():
        with pytest.raises(InputError, match="--" + option.replace("_", "-")):
            read_curve(path, Reading(**given))
        given[option] = value
    assert read_curve(path, Reading(**given)).temperature_C == pytest.approx(CELSIUS)


def test_a_rate_stands_in_for_times(write):
    assert_is_the_run(read_curve(write("Temperature (°C),Mass (mg)\n" + rows("{C},{mg}")), Reading(rate=20)))


def test_a_row_with_a_gap_is_left_out(write):
    curve = read_curve(write(LAYOUTS["universal"].replace("\t9.875", "\t")))
    assert curve.mass == pytest.approx(np.delete(MG, 1))
    assert "missing" in curve.notes[0]


@pytest.mark.parametrize("unit", ["min", "s"])  # the same programme, and a faster one
def test_a_blank_is_subtracted(write, unit):
    blank = write(f"Time ({unit}),Temp (C),Mass (mg)\n" + rows("{min},{C},{change}"), "blank.csv")
    assert read_curve(write(LAYOUTS["trios"]), Reading(blank=blank)).mass == pytest.approx(np.full(40, 10))


@pytest.mark.parametrize("layout", ["setaram csv", "units row", "mettler"])
def test_one_damaged_file_stops_the_command(write, command, layout):
    bad = write(re.sub("9[.,]875", "9.875.123", LAYOUTS[layout]), "bad.txt")
    code, out, err = command("tga", "read", write(LAYOUTS["trios"]), bad, "--json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "bad.txt is damaged" in err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_mangled_files_give_figures_or_a_message(tmp_path, layout):
    random, path = np.random.default_rng(0), tmp_path / "run.txt"
    scraps = [b"", b"\n", b"\t", b";", b",", b"-", b"0", b"1e308", b"nan", b"inf", b"\xff", b"[step]\n", b'"', b" "]
    for _ in range(40):
        data = bytearray(LAYOUTS[layout].encode())
        for at in random.integers(len(data), size=random.integers(1, 4)):
            data[at : at + random.choice([0, 1, 5, 60, 9999])] = scraps[random.integers(len(scraps))]
        path.write_bytes(data)
        with suppress(InputError):
            analysis = analyse(read_curve(path), Reading())
            assert np.isfinite([value for value in vars(analysis).values() if isinstance(value, float)]).all()


def listed(public_data, width):
    """The rows of the data's own tables of right answers."""
    lines = (public_data / "tga/SOURCES.md").read_text(encoding="utf-8").splitlines()
    table = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    return [row for row in table if len(row) == width and re.fullmatch(r"\w+/.+\.\w+", row[0])]


def assert_ends(curve, count, temperatures, masses):
    assert len(curve.mass) == int(count.split()[0]), curve.file
    for values, written, within in ((curve.temperature_C, temperatures, 0.0051), (curve.mass, masses, 0.000051)):
        assert values[[0, -1]] == pytest.approx(list(map(float, re.findall(r"-?[\d.]+", written)[:2])), abs=within)
    assert curve.mass_unit == masses.split()[-1]


def test_public_series(public_data):
    series = listed(public_data, 7)
    assert len(series) == 33
    for name, _, rate, count, temperatures, masses, peak_C in series:
        curve = read_curve(public_data / "tga" / name)
        assert_ends(curve, count, temperatures, masses)
        analysis = analyse(curve, Reading())
        assert analysis.heating_rate_K_min == pytest.approx(float(rate), rel=0.006), name
        assert analysis.dtg_peak_C == pytest.approx(float(peak_C), abs=1), name


def test_public_exports(public_data):
    *sound, (broken, *_) = listed(public_data, 6)
    for (name, _, count, temperatures, masses, _), rate in zip(sound, [30, 10, 2, 5, 15, 40, 5, 20], strict=True):
        curve = read_curve(public_data / "tga/exports" / name)
        assert_ends(curve, count, temperatures, masses)
        assert analyse(curve, Reading()).heating_rate_K_min == pytest.approx(rate, rel=0.06), name
    with pytest.raises(InputError, match="is damaged"):
        read_curve(public_data / "tga/exports" / broken)


def test_agrees_with_mettlers_own_evaluation(public_data):
    analysis = analyse(read_curve(public_data / "tga/exports/mettler/mettlerToledoWeight.txt"), Reading())
    assert analysis.dtg_peak_C == pytest.approx(397.19, abs=2)
    assert analysis.residue_pct == pytest.approx(17.9972, abs=0.01)
