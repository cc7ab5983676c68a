"""A run of every kind, each made when it is first asked for, and a reader who opens their pages."""

import functools
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jaxmodels.cli.app import run as run_command
from jaxmodels.datasets import locate
from playwright.sync_api import expect

from jaxmodels.runs.run import OpenedRun

QUICK = "--learners linear,quadratic,gp --folds 4"
PHONE = {"width": 375, "height": 667}


def _odd_text(rng):
    table = pd.read_csv(Path(__file__).parents[1] / "cases/odd_text.csv", keep_default_na=False)
    return table.replace({"NA": "</script><img src=x onerror=alert(1)> $a_{$"})


def _several(rng):
    """Its first row has a slip of the pen."""
    table = pd.DataFrame({"oven (°C)": rng.uniform(100, 200, 60), "coats": rng.integers(1, 6, 60)})
    table["primer"] = rng.choice([f"primer {letter}" for letter in "ABCDEFG"], 60)
    level = (table["oven (°C)"] - 100) / 50
    table["gloss"] = 50 - 20 * (level - 1.2) ** 2 + 3 * table["coats"] + rng.normal(0, 0.5, 60) + 6 * (table.index == 0)
    table["wear (mg)"] = 30 - 4 * table["coats"] + 2 * level + rng.normal(0, 0.3, 60)
    return table.assign(passed=np.where(level + rng.normal(0, 0.2, 60) > 1, "pass", "fail"))


def _mixture(rng):
    blends = [each for each in itertools.product(range(0, 101, 20), repeat=3) if sum(each) == 100]
    table = pd.DataFrame(blends, columns=["resin", "filler", "solvent"])
    return table.assign(y=table.eval("0.1*resin + 0.1*filler + 0.5*solvent") + rng.normal(0, 0.3, len(table)))


def _far_from_zero(rng):
    """A quadratic whose terms nearly cancel."""
    table = pd.DataFrame({"kelvin": rng.uniform(1270, 1280, 30), "bar": rng.uniform(1000, 1010, 30)})
    return table.assign(y=table.eval("(kelvin - 1274)**2 + (kelvin - 1275)*(bar - 1005)") + rng.normal(0, 0.7, 30))


def _decay(rng):
    t = np.linspace(0, 10, 20)
    return pd.DataFrame({"t": t, "y": 5 * np.exp(-0.4 * t) + rng.normal(0, 0.05, 20)})


def _readings(rng):
    table = pd.read_csv(locate("example:sugar_readings")).query("temperature_C == 50")
    return table.assign(sugar_g_L=table["sugar_g_L"].mask(table["variety"] == "C", 0))


def _formulations(rng):
    """With a column for each of the paper's derived inputs."""
    table = pd.DataFrame(rng.uniform(1, 9, (60, 5)), columns=["TGAP", "TGA after", "dTGA", "flammability", "IFR"])
    table = table.assign(resin=rng.choice(["PP", "PE"], 60), type=rng.choice(["clay", "tube"], 60))
    return table.assign(FRI=table.eval("TGAP + 9*flammability/(IFR + 1)") * rng.lognormal(0, 0.05, 60))


def _noise(rng):
    return pd.DataFrame(rng.random((40, 3)), columns=["a", "b", "y"])


# The command, with DATA for the table that the function makes.
KINDS = {
    "readme": ("sweep example:diffusivity --target d_cm2_s", None),
    "odd text": ("fit DATA --target strength --folds 2", _odd_text),
    "several": (f"sweep DATA --target gloss,wear(mg),passed --keep-outliers {QUICK}", _several),
    "mixture": (f"sweep DATA --target y {QUICK}", _mixture),
    "quadratic": ("sweep DATA --target y --learners quadratic,nets --upper 2-3 --lower 2 --folds 3", _far_from_zero),
    "formula": ("fit DATA --target y --formula a*exp(-k*t)", _decay),
    "nothing": (f"sweep DATA --target y {QUICK}", _noise),
    "additives": ("fire additives DATA --learners linear --folds 3", _formulations),
    "tga": (f"sweep {Path(__file__).parents[2] / 'sweeps/tga.toml'}", None),
    "tga paper": ("tga fit example:tga --model paper --starts 2", None),
    "diffusion": (
        "diffusion fit DATA --time time_min --concentration sugar_g_L --distance-mm 20 --by variety",
        _readings,
    ),
    "fire": ("fire fit example:cone --learners none", None),
    "many": (
        "sweep DATA",
        lambda rng: 'data = "example:diffusivity"\ntarget = "d_cm2_s"\nlearners = ["gp"]\nseed = [0, 1]',
    ),
}


@pytest.fixture(scope="session")
def run_of(tmp_path_factory):
    @functools.cache
    def make(kind):
        (words, making), folder = KINDS[kind], tmp_path_factory.mktemp("report")
        data = making and making(np.random.default_rng(0))
        path = folder / ("many.toml" if isinstance(data, str) else "data.csv")
        if making:
            path.write_text(data if isinstance(data, str) else data.to_csv(index=False), "utf-8")
        arguments = [str(path) if word == "DATA" else word for word in words.split()]
        assert run_command([*arguments, "--out", str(folder / "run")]) == 0
        return OpenedRun.open(folder / "run")

    return make


@pytest.fixture(params=KINDS)
def any_run(request, run_of):
    return run_of(request.param)


class Reader:
    def __init__(self, page, run):
        self.page, self.run = page, run
        path = run.folder.path / "report.html"
        assert path.stat().st_size < 5e6
        page.goto(path.as_uri())
        self.wait()

    def wait(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0, timeout=90_000)

    def use_a_phone(self):
        self.page.set_viewport_size(PHONE)
        self.page.reload()
        self.wait()

    def section(self, name):
        return self.page.locator(f"section[data-name={name}]").first

    def titles(self):
        return self.page.locator("h2, h3").all_inner_texts()

    def control(self, name):
        return next(each for each in self.page.locator(".control [name]").all() if each.get_attribute("name") == name)

    def set(self, setting):
        for name, value in setting.items():
            self.control(name).select_option(label=value) if isinstance(value, str) else self.control(name).fill(
                str(value)
            )

    def answers(self):
        """For each response, its value and the ends of its interval, or its chances."""
        read = "(all) => all.map(({ dataset: d }) => d.chances ? JSON.parse(d.chances) : [+d.value, +d.lo, +d.hi])"
        return self.page.locator("output").evaluate_all(read)

    def saved(self, within, button):
        with self.page.expect_download() as download:
            within.get_by_role("button", name=button, exact=True).first.click()
        return download.value.path()

    def table(self, name):
        return pd.read_csv(self.saved(self.section(name), "Save as CSV"))

    def hover(self, point):
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
        return self.page.locator(".hovertext").first.text_content()


@pytest.fixture
def read(browser, run_of):
    """Opens the page of a run, or of a kind. No page may log an error, open a dialog or ask for anything."""
    page, faults = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, faults.append)
    page.on("request", lambda asked: asked.url.startswith(("file:", "data:", "blob:")) or faults.append(asked.url))
    yield lambda run: Reader(page, run_of(run) if isinstance(run, str) else run)
    page.close()
    assert not faults
