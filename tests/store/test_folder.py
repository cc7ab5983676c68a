import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from jaxmodels.arrays import Array
from jaxmodels.errors import InputError
from jaxmodels.store.codec import decode, encode, fingerprint
from jaxmodels.store.folder import RunFolder, claim


def test_one_command_at_a_time(tmp_path):
    with claim(tmp_path, "table", {}, "a"), pytest.raises(InputError, match="Another command"):
        claim(tmp_path, "table", {}, "a").__enter__()


def test_an_unfinished_run_does_not_open_and_other_data_does_not_resume_it(tmp_path):
    with claim(tmp_path, "table", {}, "a"):
        pass
    with pytest.raises(InputError, match="unfinished"):
        RunFolder.open(tmp_path)
    with pytest.raises(InputError, match="its data"):
        claim(tmp_path, "table", {}, "b").__enter__()


@pytest.mark.parametrize(("text", "message"), [(json.dumps({"format": 2}), "later version"), ("{", "damaged")])
def test_a_manifest_that_cannot_be_read(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=message):
        RunFolder.open(tmp_path)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(st.sampled_from(["f8", "f4", "i4", "i8", "?"]), array_shapes(min_side=0)), st.floats(), st.text())
def test_any_record_comes_back_exactly(array, number, text):
    record = (array.T, number, text)
    stored = decode(tuple[Array, float, str], encode(record))
    np.testing.assert_equal(stored, record)
    assert (stored[0].dtype, fingerprint(stored)) == (array.dtype, fingerprint(record))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.integers(0, 4))
def test_a_write_that_fails_at_any_point_leaves_the_run_unfinished_and_no_file_in_part(
    tmp_path_factory, texts, fails_at
):
    path = tmp_path_factory.mktemp("run")

    def pieces(number):
        yield texts[number]
        if number == fails_at:
            raise OSError(28, "No space left on device")
        yield "."

    with suppress(OSError), claim(path, "table", {}, "a") as folder:
        folder.finish({f"{number}.txt": pieces(number) for number in range(len(texts))})
    assert [file.read_bytes().decode() for file in sorted(path.glob("*.txt"))] == [
        f"{text}." for text in texts[:fails_at]
    ]
    with claim(path, "table", {}, "a") as folder:
        assert folder.manifest.finished == (fails_at >= len(texts))
