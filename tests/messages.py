"""What reading a file said, in Python's terms."""

from automl_core.core.problems import lasting_problems


def remarks(read):
    return [problem.told() for problem in read.problems if problem.treatment == "remark"]


def kept(read):
    return lasting_problems(read.problems)
