"""Runs and models at a prompt and in a notebook."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels import datasets, tga
from jaxmodels.runs.run import OpenedRun
from jaxmodels.tables.reading import read_table


@pytest.mark.parametrize("kind", ["table", "campaign", "tga", "tga_paper", "diffusion", "fire", "additives"])
def test_each_kind_of_run_is_one_line_and_a_page_with_tables(released, kind, monkeypatch):
    monkeypatch.chdir(released)
    run = OpenedRun.open(kind)
    assert f"Run '{kind}'" in repr(run) and len(repr(run)) < 140 and "\n" not in repr(run)
    page = ElementTree.fromstring(run._repr_html_())
    assert page.find("table") is not None
    assert [item.text for item in page.iter("li")] == list(run.printed_notes())


def test_a_users_text_is_not_markup(cases, tmp_path):
    table = pd.read_csv(cases / "clean.csv").rename(columns={"strength": "<b>y", "oven": "<i>oven"})
    run = jm.sweep(table.assign(**{"<u>same": 1}), "<b>y", tmp_path / "<s>", learners="linear", folds=2, workers=1)
    page = ElementTree.fromstring(run._repr_html_())
    assert all(name in "".join(page.itertext()) for name in ("<b>y", "<u>same", "<s>"))
    assert not {"b", "i", "u", "s"} & {element.tag for element in page.iter()}
    assert "<b>y" in repr(run)


def test_a_run_whose_folder_has_gone_still_has_a_repr(released, tmp_path):
    run = jm.open_run(shutil.copytree(released / "table", tmp_path / "run"))
    shutil.rmtree(tmp_path / "run")
    assert "missing or damaged" in repr(run)


def test_models_curves_and_tables_do_not_print_their_arrays(released, cases):
    model = jm.open_run(released / "table").model
    assert repr(model) == "<Model of 'hardness', 'bend', 'stage' from 'clay', 'oven', 'hold'>"
    files = datasets.locate_all("example:tga")[:2]
    series, target = tga.load_series(files, tga.Reading()), model.targets[0]
    records = [target, target.best, target.domain, target.best.spread, series, series.ramps[0]]
    records += [tga.read_curve(files[0]), read_table(cases / "clean.csv")]
    records += [tga.TgaRun.open(released / kind).model for kind in ("tga", "tga_paper")]
    records.append(OpenedRun.open(released / "diffusion").diffusivities())
    for text in map(repr, records):
        assert len(text) < 300 and "\n" not in text and "array(" not in text
