"""Any damage to a file gives a result or a refusal in one line, and never a traceback. FUZZ multiplies the tries."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
TRIES = 6 * int(os.environ.get("FUZZ", 1))
ODD_CELLS = b'|0|-1|1e308|-1e999|1e-320|nan|inf|"|#N/A|1,5|12:61|<|%|\x00|\xff\xfe|\n|\t|;|(|9999999999999999999|x'
TABLES = [CASES / "lab_sheet.csv", CASES / "odd_text.csv", *sorted((CASES / "tables").iterdir())]


def damaged(content, rng):
    lines = content.splitlines(keepends=True) or [b""]
    near_the_top = min(int(rng.expovariate(1 / 8)), len(lines) - 1)
    at = rng.choice([near_the_top, rng.randrange(len(lines))])
    cells = re.split(rb"([,;\t\r\n ]+)", lines[at])
    cells[2 * rng.randrange((len(cells) + 1) // 2)] = odd = rng.choice(ODD_CELLS.split(b"|"))
    harms = [
        [*lines[:at], b"".join(cells), *lines[at + 1 :]],
        [*lines[:at], *lines[at + rng.choice([1, 3, 100]) :]],
        [*lines[:at], *reversed(lines[at:])],
        [*lines[:at], *[lines[at]] * rng.choice([2, 40]), *lines[at + 1 :] * rng.randrange(2)],
        [*lines[:at], *(re.sub(rb"^[^,;\t\r\n]*", odd, line) for line in lines[at:])],
        [content[: rng.randrange(len(content) + 1)]],
    ]
    return b"".join(rng.choices(harms, weights=[4, 1, 1, 1, 1, 1])[0])


def try_damage(command, source, copy, *words):
    for seed in range(TRIES):
        rng, content = random.Random(f"{source.name} {seed}"), source.read_bytes()
        for _ in range(rng.randint(1, 3)):
            content = damaged(content, rng)
        copy.write_bytes(content)
        ran = command(*words)
        assert ran.code == 0 or (ran.code, ran.out) == (2, ""), (source.name, seed, ran.err)


@pytest.mark.parametrize("source", sorted((CASES / "instruments").iterdir()), ids=lambda path: path.name)
def test_an_instruments_file(command, tmp_path, source):
    copy = tmp_path / source.name
    try_damage(command, source, copy, "fire" if "HRR" in source.name else "tga", "read", copy, "--json")


@pytest.mark.parametrize("source", TABLES, ids=lambda path: path.name)
def test_a_table(command, tmp_path, source):
    from jaxmodels.tables.reading import read_table

    copy, target = tmp_path / source.name, read_table(source).frame.columns[-1]
    try_damage(
        command,
        source,
        copy,
        "fit",
        copy,
        "--target",
        target,
        "--learner",
        "linear",
        "--folds",
        2,
        "--out",
        tmp_path / "run",
        "--overwrite",
    )


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["cone/raw", "cone/other_layouts", "tga/exports"])
def test_files_as_instruments_really_write_them(command, public_data, tmp_path, folder):
    copies = shutil.copytree(public_data / folder, tmp_path / "copies", copy_function=shutil.copyfile)
    for source in sorted(filter(Path.is_file, (public_data / folder).rglob("*"))):
        copy = copies / source.relative_to(public_data / folder)
        try_damage(command, source, copy, "tga" if "tga" in folder else "fire", "read", copy, "--json")
        shutil.copyfile(source, copy)
