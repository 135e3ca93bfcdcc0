import pytest

from messages import kept, remarks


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
    assert f"is {task}" in remarks(reading)[0]
    assert reading.problems[0].remedies[0].options == (("task", other),)
    assert read(table([*labels] * 4), task=other).dataset.task == other


@pytest.mark.parametrize(
    ("labels", "classes", "y"),
    [
        (["None", "Mild"], ("Mild", "None"), [1, 0]),
        (["01", "02"], ("01", "02"), [0, 1]),
        (["1", "1.0", "1", "0"], ("0", "1"), [1, 1, 1, 0]),
        (["250.1", "250.10", "401.9"], ("250.1", "250.10", "401.9"), [0, 1, 2]),
        (["02134", "NA", "10001", "02135"], ("02134", "02135", "10001"), [0, 2, 1]),
        (["1", "2"] * 30 + ["U"] * 5, ("1", "2", "U"), [0, 1] * 30 + [2] * 5),
        (["5mg", "10mg"], ("10mg", "5mg"), [1, 0]),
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
    assert kept(reading)[0].code == "missing_target"
    assert "2 of 4. The first is line 3" in kept(reading)[0].message


def test_na_is_a_class_or_missing_as_the_user_says(read):
    text = table(["EU", "NA", "SA"])
    assert read(text, task="classification").dataset.classes == ("EU", "NA", "SA")
    assert read(text, missing=("NA",)).dataset.classes == ("EU", "SA")


def test_codes_that_are_equal_as_numbers_stay_apart_with_a_warning(read):
    reading = read(table(["250.0", "250.00", "250.1", "250.10"] * 10), task="classification")
    assert len(reading.dataset.classes) == 4
    assert "'250.10' differs from '250.1'" in kept(reading)[1].message


@pytest.mark.parametrize(("spelling", "scale"), [("{} kg", 1), ("{}:00", 1 / 24)])
def test_a_target_in_one_unit_is_a_regression(read, read_scored, spelling, scale):
    reading = read(table(map(spelling.format, range(12))))
    assert reading.dataset.y.tolist() == pytest.approx([i * scale for i in range(12)])
    assert read_scored(reading, table([spelling.format(6)])).dataset.y.tolist() == [6 * scale]
