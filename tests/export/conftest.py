"""Each export's real consumer. It takes the file, the model and rows.

For each row and target it gives five numbers: the prediction, lo, hi, the spread and the row's flag.
"""

import json
import runpy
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
        _, lo, hi = module["predict_interval"](row)[target]
        print(value, lo, hi, module["spread"](row)[target], int(module["extrapolating"](row)))
"""
    return call(sys.executable, "-I", "-S", "-c", script, path, input=json.dumps(rows)).split()


def _in_c(model, row):
    def label(text):
        return "0" if text is None else '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'

    numbers = [repr(row[i.name]).replace("None", "NAN") for i in model.inputs if i.kind == "number"]
    labels = [label(row[i.name]) for i in model.inputs if i.kind == "category"]
    return f"(double[]){{{','.join([*numbers, '0'])}}}, (const char *[]){{{','.join([*labels, '0'])}}}"


def _run_c(path, body):
    main = f'#include <stdio.h>\n#include "{path.name}"\nint main(void) {{ {body} }}\n'
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    call("gcc", *flags, "-x", "c", "-", "-o", "main", "-lm", input=main, cwd=path.parent)
    return call(path.with_name("main"))


def c(path, model, rows):
    calls = ""
    for row in rows:
        given = _in_c(model, row)
        calls += f"""
        flag = {path.stem}_predict({given}, y, lo, hi);
        {path.stem}_spread({given}, spread);
        for (int i = 0; i < {len(model.targets)}; i++)
            printf("%.17g %.17g %.17g %.17g %d ", y[i], lo[i], hi[i], spread[i], flag);"""
    return _run_c(path, f"double y[9], lo[9], hi[9], spread[9]; int flag; {calls}").split()


def _run_matlab(path, model, rows, results, printing):
    def spelled(value):
        return f"char({list(value.encode())})" if isinstance(value, str) else "[]" if value is None else repr(value)

    cells = ";".join(",".join(spelled(row[column.name]) for column in model.inputs) for row in rows)
    script = f"[{results}] = {path.stem}({{{cells}}}); {printing}"
    return call("octave", "--no-gui", "--norc", "--no-history", "--quiet", "--eval", script, cwd=path.parent)


def matlab(path, model, rows):
    printing = "printf('%.17g ', permute(cat(3, y, lo, hi, spread, repmat(flag, 1, columns(y))), [3 2 1]))"
    return _run_matlab(path, model, rows, "y, lo, hi, flag, spread", printing).split()


def _run_onnx(path, model, rows):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx").checker.check_model(path, full_check=True)
    feed = {
        column.name: np.array([row[column.name] for row in rows], float)
        if column.kind == "number"
        else np.array([row[column.name] or "" for row in rows], object)
        for column in model.inputs
    }
    session = runtime.InferenceSession(path)
    found = dict(zip((output.name for output in session.get_outputs()), session.run(None, feed), strict=True))
    assert found["extrapolating"].dtype == bool
    return found


def onnx(path, model, rows):
    found = _run_onnx(path, model, rows)
    return np.transpose([found[name] for name in _result_names(model)])


def _run_excel(path, model, rows):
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
    return [done / each.name for each in filled]


def excel(path, model, rows):
    return [_front_results(each, model) for each in _run_excel(path, model, rows)]


def _front_results(path, model):
    sheet = openpyxl.load_workbook(path, read_only=True, data_only=True)["Predict"]
    below_inputs = list(sheet.iter_rows(len(model.inputs) + 4, values_only=True))
    flag = next(row[1] for row in below_inputs if row[0] == "Extrapolating")
    return [(row[1], row[3], row[4], row[5], flag) for row in below_inputs[: len(model.targets)]]


def _result_names(model):
    """The columns of `predict`, in the order that the consumers give them."""
    names = []
    for target in model.targets:
        names += [f"{target.name}_{part}" for part in ("pred", "lo", "hi", "spread")]
        names.append("extrapolating")
    return names


def _shown(path):
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    cells = (cell for name in ("Predict", "Steps") for row in book[name].values for cell in row if cell is not None)
    return [cell if isinstance(cell, str) else float(cell) for cell in cells]


CONSUMERS = {"py": python, "c": c, "m": matlab, "onnx": onnx, "xlsx": excel}


# For a model whose last target is a class, these give each row's likeliest label and then its probabilities.
def _python_classes(path, model, rows):
    module, name = runpy.run_path(path), model.targets[-1].name
    return [(module["predict"](row)[name], *module["probabilities"](row)[name].values()) for row in rows]


def _c_classes(path, model, rows):
    count = len(model.targets[-1].classes.labels)
    printing = f'printf("%s", *label); for (int i = 0; i < {count}; i++) printf("\\t%.17g", p[i]); puts("");'
    calls = "".join(f"{path.stem}_classify({_in_c(model, row)}, label, p); {printing}" for row in rows)
    return [line.split("\t") for line in _run_c(path, f"const char *label[1]; double p[9]; {calls}").splitlines()]


def _matlab_classes(path, model, rows):
    results = "~, ~, ~, ~, ~, label, p" if len(model.targets) > 1 else "label, p"
    printing = "for i = 1:rows(p), printf('%s', label{i}); printf('\\t%.17g', p(i, :)); printf('\\n'); end"
    return [line.split("\t") for line in _run_matlab(path, model, rows, results, printing).splitlines()]


def _onnx_classes(path, model, rows):
    found, target = _run_onnx(path, model, rows), model.targets[-1]
    names = [f"{target.name}_pred", *(each.name for each in target.responses())]
    return list(zip(*(found[name] for name in names), strict=True))


def _excel_classes(path, model, rows):
    found, labels = [], model.targets[-1].classes.labels
    for each in _run_excel(path, model, rows):
        sheet = openpyxl.load_workbook(each, read_only=True, data_only=True)["Predict"]
        cells = {row[0]: row[1] for row in sheet.values if row}
        found.append([cells[name] for name in ("Likeliest", *labels)])
    return found


CLASS_CONSUMERS = {
    "py": _python_classes,
    "c": _c_classes,
    "m": _matlab_classes,
    "onnx": _onnx_classes,
    "xlsx": _excel_classes,
}


@pytest.fixture(params=CONSUMERS)
def classes_agree(request, command, tmp_path):
    """As `agrees`, for a run's last target."""
    consumer, out = CLASS_CONSUMERS[request.param], tmp_path / f"exported.{request.param}"

    def check(run, rows, single=False):
        to = CONSUMERS[request.param].__name__
        told = command("export", run.folder.path, "--to", to, "--out", out, "--json", *["--single"] * single).json
        target, expected = run.model.targets[-1], run.predict(rows, single)
        found = np.array(consumer(out, run.model, rows.to_dict("records")), object)
        assert list(found[:, 0]) == list(expected[f"{target.name}_pred"])
        np.testing.assert_allclose(
            found[:, 1:].astype(float), expected[[each.name for each in target.responses()]], 1e-7
        )
        return told

    return check


@pytest.fixture
def in_the_page(browser, tmp_path):
    """Run a model in Chromium. Each coded row gives its answers, whether it is outside the data, and why."""
    from jaxmodels.report.page import Page, Section, render_page
    from jaxmodels.report.what_if import Controls, what_if

    script = """async ([{ model: text, arrays }, rows]) => {
        const model = await unpackModel(text, arrays);
        return rows.map((x) => ({ ...predictAll(model, x), why: whyOutside(model, x, short) }));
    }"""
    path, tab = tmp_path / "report.html", browser.new_page()
    path.write_text(render_page(Page("", [], [], [Section("No charts")])), "utf-8")
    tab.goto(path.as_uri())

    def run(model, x):
        nothing = np.empty(0)
        controls = Controls(each=[], lines=nothing, measured={target.name: nothing for target in model.targets})
        return tab.evaluate(script, [vars(what_if(model, controls)), x.tolist()])

    return run


@pytest.fixture(params=CONSUMERS)
def agrees(request, command, tmp_path):
    """Export a run in each format, and check its consumer's answers against `predict`."""
    import pandas as pd

    from jaxmodels.runs.run import open_run

    consumer, out = CONSUMERS[request.param], tmp_path / f"exported.{request.param}"

    def check(run, rows, single=False, rtol=1e-7):
        told = command("export", run, "--to", consumer.__name__, "--out", out, "--json", *["--single"] * single).json
        opened = open_run(run)
        expected = opened.predict(pd.DataFrame(rows), single)[_result_names(opened.model)].to_numpy(float)
        found = np.array(consumer(out, opened.model, rows), float).reshape(expected.shape)
        np.testing.assert_allclose(found, expected, rtol=rtol)
        return told

    return check
