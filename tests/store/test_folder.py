import json

import pytest

from jaxmodels.errors import InputError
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
