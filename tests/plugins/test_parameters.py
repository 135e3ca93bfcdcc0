import pytest

from automl_core import AutoMLError
from plugins.builtin import MODELS, SCORERS, TRANSFORMERS

CHECKED_BY_SCIKIT_LEARN = ("random_forest", "hist_gradient_boosting")
RECORDS = MODELS | TRANSFORMERS | SCORERS


@pytest.mark.parametrize("name", sorted(RECORDS.keys() - CHECKED_BY_SCIKIT_LEARN))
def test_every_number_may_be_fixed_at_the_ends_of_its_range_but_not_below_zero(name):
    record = RECORDS[name]
    usual = {key: [value] for key, value in record.options.items() if value is not None}
    usual |= {key: [each.low, each.high] for key, each in record.ranges.items()}
    for key, values in usual.items():
        for value in values:
            record.validate({**record.options, key: value}, (), ())
        with pytest.raises(AutoMLError, match=f"{key} must be .*, not -1"):
            record.validate({**record.options, key: -1}, (), ())
