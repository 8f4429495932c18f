"""pandas' compiled predicates, against pandas."""

import pytest

from support.snippets import same_as_cpython

VALUES = (
    "None, True, 1, 1.5, 1j, 'a', b'a', [1], (1,), {1}, {1: 2}, range(2), np.int8(1),"
    " np.float32(1), np.bool_(True), np.zeros(2), np.array(1), int"
)


@pytest.mark.parametrize(
    "name",
    [
        *("is_bool", "is_integer", "is_int_or_none", "is_float", "is_complex", "is_scalar"),
        *("is_iterator", "is_list_like", "is_np_dtype"),
    ],
)
def test_a_predicate_answers_as_the_real_one(name):
    same_as_cpython(f"""
        import numpy as np
        from pandas._libs import lib
        result = [lib.{name}(value) for value in ({VALUES})]
    """)


def test_the_other_arguments_and_the_sentinel():
    same_as_cpython("""
        import numpy as np
        from pandas._libs import lib
        result = [
            lib.is_list_like({1}, allow_sets=False),
            lib.is_np_dtype(np.dtype(int), "iu"),
            lib.is_np_dtype(np.dtype(float), "iu"),
            lib.item_from_zerodim([1]),
            None is lib.no_default,
        ]
    """)
