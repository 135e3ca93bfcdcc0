from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from automl_core.core.documents import from_document, to_document
from automl_core.core.problems import Problem, remedy
from automl_core.plugin import Document, Estimate, Floats, Ints


@dataclass(frozen=True)
class Nested:
    best: Estimate | None = None
    by_name: Mapping[str, tuple[Estimate, ...]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    free: Document = field(default_factory=dict)


@dataclass(frozen=True)
class Arrays:
    codes: tuple[Ints, ...]
    values: Floats | None


def test_nested_records_come_back_equal_and_a_document_stays_as_it_is():
    one = Estimate(1.0, 0.0, 2.0)
    problem = Problem.note("code", "A cause.", remedy("To mend it", drop="a", seed=None))
    record = Nested(one, {"b": (one,), "a": ()}, (problem,), {"lists": [[1], {"k": [2]}]})
    assert from_document(Nested, to_document(record)) == record
    assert from_document(Nested, {"problems": [problem.dump()]}) == Nested(problems=(problem,))


def test_other_keys_are_ignored_and_given_fields_win():
    document = {"value": 1, "low": 0, "high": 2, "metric": "auc"}
    assert from_document(Estimate, document, high=3) == Estimate(1, 0, 3)


def test_arrays_take_their_annotated_type_even_when_empty():
    stored = to_document(Arrays((np.arange(2), np.arange(0)), None))
    assert stored == {"codes": [[0, 1], []], "values": None}
    found = from_document(Arrays, stored | {"values": [1, None]})
    assert [codes.dtype for codes in found.codes] == [np.intp, np.intp]
    np.testing.assert_array_equal(found.values, [1.0, np.nan])
