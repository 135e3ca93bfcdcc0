import pytest

from automl_core.errors import AutoMLError


def table(labels):
    return "x\ty\n" + "".join(f"{i}.5\t{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ([2, 4], "classification"),
        ([0.5, 1.5], "classification"),
        (range(10), "classification"),
        ([10, 20, 30], "classification"),
        (range(3, 9), "regression"),
        (range(25), "regression"),
        ([0.5, 1, 2], "regression"),
    ],
)
def test_the_task_is_inferred_aloud_and_can_be_overridden(read, labels, task):
    other = "regression" if task == "classification" else "classification"
    reading = read(table([*labels] * 4))
    assert reading.dataset.task == task
    assert f"is {task}" in reading.notes[0]
    assert f"--task {other}" in reading.notes[0]
    assert read(table([*labels] * 4), task=other).dataset.task == other


@pytest.mark.parametrize(
    ("labels", "classes", "y"),
    [
        (["None", "NA", "Mild"], ("Mild", "NA", "None"), [2, 1, 0]),
        (["01", "02"], ("01", "02"), [0, 1]),
        (["1", "1.0", "1", "0"], ("0", "1"), [1, 1, 1, 0]),
        (["TRUE", "FALSE"], ("FALSE", "TRUE"), [1, 0]),
        (["é", "e\u0301", " b "], ("b", "é"), [1, 1, 0]),
    ],
)
def test_labels_come_back_as_typed(read, labels, classes, y):
    dataset = read(table(labels)).dataset
    assert (dataset.classes, dataset.y.tolist()) == (classes, y)


@pytest.mark.parametrize("labels", [["a", "", "b", "?"], ["0", "NA", "1", ""]])
def test_rows_without_a_target_are_counted(read, labels):
    reading = read(table(labels))
    assert reading.dataset.table.dense.ravel().tolist() == [0.5, 2.5]
    assert reading.notices[0].code == "missing_target"
    assert "2 of 4. The first is line 3" in reading.notices[0].message


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["yes", "no", "yes", "Yes"], "Line 5, column 'y': 'Yes' differs from 'yes'"),
        (["yes", "no", "yes", "yes."], "Line 5, column 'y'"),
        ([1.5, 2.5, "lots", 4], "Line 4, column 'y': 'lots' is not a number"),
        ([1.5, 2.5, "inf"], "infinity"),
        (["a", "a"], "only one class, 'a'"),
        (["", ""], "empty in every row"),
        ([f"name {i}" for i in range(30)], "30 classes in 30 rows"),
    ],
)
def test_a_faulty_target_gets_a_message(read, labels, message):
    with pytest.raises(AutoMLError, match=message):
        read(table(labels))
