"""Each export's real consumer: it takes the file, the model and rows, and gives (rows, targets, 3) numbers."""

import json
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def call(program, *arguments, **options):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(path, model, rows):
    script = """
import json, runpy, sys
module = runpy.run_path(sys.argv[1])
for row in json.load(sys.stdin):
    for target, value in module["predict"](row).items():
        print(value, *module["predict_interval"](row)[target][1:])
"""
    return call(sys.executable, "-I", "-S", "-c", script, path, input=json.dumps(rows)).split()


def c(path, model, rows):
    def label(text):
        return "0" if text is None else '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'

    calls = ""
    for row in rows:
        numbers = [repr(row[i.name]).replace("None", "NAN") for i in model.inputs if i.kind == "number"]
        labels = [label(row[i.name]) for i in model.inputs if i.kind == "category"]
        calls += f"""
        {path.stem}_predict((double[]){{{",".join([*numbers, "0"])}}}, (const char *[]){{{",".join([*labels, "0"])}}},
            y, lo, hi);
        for (int i = 0; i < {len(model.targets)}; i++) printf("%.17g %.17g %.17g ", y[i], lo[i], hi[i]);"""
    main = f'#include <stdio.h>\n#include "{path.name}"\nint main(void) {{ double y[9], lo[9], hi[9]; {calls} }}\n'
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    call("gcc", *flags, "-x", "c", "-", "-o", "main", "-lm", input=main, cwd=path.parent)
    return call(path.with_name("main")).split()


def matlab(path, model, rows):
    def spelled(value):
        return f"char({list(value.encode())})" if isinstance(value, str) else "[]" if value is None else repr(value)

    cells = ";".join(",".join(spelled(row[column.name]) for column in model.inputs) for row in rows)
    script = f"[y, lo, hi] = {path.stem}({{{cells}}}); printf('%.17g ', permute(cat(3, y, lo, hi), [3 2 1]))"
    return call("octave", "--no-gui", "--norc", "--no-history", "--quiet", "--eval", script, cwd=path.parent).split()


def onnx(path, model, rows):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx").checker.check_model(path, full_check=True)
    feed = {
        column.name: np.array([row[column.name] for row in rows], float)
        if column.kind == "number"
        else np.array([row[column.name] or "" for row in rows], object)
        for column in model.inputs
    }
    names = [f"{target.name}_{part}" for target in model.targets for part in ("pred", "lo", "hi")]
    return np.transpose(runtime.InferenceSession(path).run(names, feed))


def excel(path, model, rows):
    book, filled = openpyxl.load_workbook(path), [path.with_name(f"row{i}.xlsx") for i in range(len(rows))]
    for row, copy in zip(rows, filled, strict=True):
        for name, cell in book.worksheets[0].iter_rows(2, len(model.inputs) + 1, 1, 2):
            cell.value = row[name.value]
            if isinstance(cell.value, str):
                cell.data_type = "s"
        book.save(copy)
    profile, done = path.with_name("profile"), path.with_name("calculated")
    (profile / "user").mkdir(parents=True)
    (profile / "user/registrymodifications.xcu").write_text(ALWAYS_RECALCULATE)
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx", "--outdir", done]
    call("soffice", *options, path, *filled)
    for shown, calculated in zip(_shown(path), _shown(done / path.name), strict=True):
        assert shown == (pytest.approx(calculated, rel=1e-6, abs=1e-12) if isinstance(shown, float) else calculated)
    first = len(model.inputs) + 4
    sheets = [openpyxl.load_workbook(done / each.name, read_only=True, data_only=True)["Predict"] for each in filled]
    return [
        [(row[1], row[3], row[4]) for row in sheet.iter_rows(first, first + len(model.targets) - 1, values_only=True)]
        for sheet in sheets
    ]


def _shown(path):
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    cells = (cell for name in ("Predict", "Steps") for row in book[name].values for cell in row if cell is not None)
    return [cell if isinstance(cell, str) else float(cell) for cell in cells]


CONSUMERS = {"py": python, "c": c, "m": matlab, "onnx": onnx, "xlsx": excel}


@pytest.fixture(params=CONSUMERS)
def agrees(request, command, tmp_path):
    """Export a run in each format, and check its consumer's answers against `predict`."""
    import pandas as pd

    from jaxmodels.runs.run import open_run

    consumer, out = CONSUMERS[request.param], tmp_path / f"exported.{request.param}"

    def check(run, rows, single=False):
        told = command("export", run, "--to", consumer.__name__, "--out", out, "--json", *["--single"] * single).json
        opened = open_run(run)
        expected = opened.predict(pd.DataFrame(rows), single).drop(columns="extrapolating").to_numpy()
        found = np.array(consumer(out, opened.model, rows), float).reshape(expected.shape)
        np.testing.assert_allclose(found, expected, rtol=1e-7)
        return told

    return check
