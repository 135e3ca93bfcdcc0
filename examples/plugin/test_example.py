from automl_example import LDA, RANK_GAP, SHORTLIST

from automl_core import check_model, check_scorer, check_strategy


def test_the_contracts_are_kept():
    check_model(LDA)
    check_scorer(RANK_GAP)
    check_strategy(SHORTLIST)
