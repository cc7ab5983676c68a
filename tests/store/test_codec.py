import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from jaxmodels.arrays import Array
from jaxmodels.store.codec import decode, encode, fingerprint


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(st.sampled_from(["f8", "f4", "i4", "i8", "?"]), array_shapes(min_side=0)), st.floats(), st.text())
def test_any_record_comes_back_exactly(array, number, text):
    record = (array.T, number, text)
    stored = decode(tuple[Array, float, str], encode(record))
    np.testing.assert_equal(stored, record)
    assert (stored[0].dtype, fingerprint(stored)) == (array.dtype, fingerprint(record))
