"""The tables. The migrations build them, with the views, and a test checks that the two agree."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

REVISION = "automl_0009"
"""The newest migration. Naming it here spares a current database the import of alembic."""

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _id() -> Column[int]:
    """A key that also keeps the order in which rows were written."""
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    options.setdefault("nullable", False)
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _interval(value: str, prefix: str = "", nullable: bool = False) -> list[Column[Any]]:
    names = (value, f"{prefix}low", f"{prefix}high")
    return [Column(name, Double, nullable=nullable) for name in names]


def _of_simple_model() -> Column[bool]:
    return Column("simple", Boolean, nullable=False, server_default=false())


def _predictions() -> list[Column[Any]]:
    return [
        _required("data_row", Integer),  # from 1, among the rows that have a target
        Column("data_group", BigInteger),
        Column("actual_label", Text),
        Column("predicted_label", Text),
        Column("probabilities", JSON(none_as_null=True)),
        Column("actual_value", Double),
        Column("predicted_value", Double),
        Column("actual_event", Integer),  # in a survival run, 1 or 0; actual_value is then the time
        Column("weight", Double),
    ]


def _of_run(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, _id(), _owner("run_id", "runs", index=True), *columns)


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("started_at", Text),  # ISO 8601, in UTC
    Column("finished_at", Text),  # NULL until the estimates are stored
    Column("metric", Text),
    Column("verdict", Text),
    Column("data_path", Text),  # NULL for data that came from memory or a pipe
    Column("data_hash", Text, nullable=False, index=True),
    Column("test_path", Text),
    Column("test_hash", Text),
    _required("task", Text),
    _required("target", Text),
    _required("rows", Integer),
    _required("features", Integer),
    _required("classes", JSON),  # rows by label, in the order of the probabilities
    _required("planned_searches", Integer),
    _required("settings", JSON),
    _required("read_options", JSON),
    _required("versions", JSON),
    _required("recipe", JSON),
    Column("metrics", JSON),  # how to read and print each
    Column("name", Text),
    Column("description", JSON),  # of its table and plugins, for the report
    Column("asked", JSON(none_as_null=True)),
    Column("labels_hash", Text),
    Column("plugin_files", JSON(none_as_null=True)),
    sqlite_autoincrement=True,  # a deleted run's number is never given to another
)

searches = Table(
    "searches",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("run_id", "runs"),
    Column("outer_repeat", Integer),  # NULL, like outer_fold, for the final search on all rows
    Column("outer_fold", Integer),
    _required("training_rows", Integer),
    Column("threshold", Double),
    _required("seconds", Double),
    _required("warnings", JSON),
    _required("features", JSON),
    Column("unused_rows", JSON),  # [first, last] ranges, from 1: neither trained on nor held out
    Column("simple_threshold", Double),
    Column("simple_features", JSON(none_as_null=True)),  # NULL if the search had no simple model
    Column("shuffled", JSON(none_as_null=True)),  # what this fold adds to the importances
    Column("simple_shuffled", JSON(none_as_null=True)),
    Column("ordered", Boolean, nullable=False, server_default=false()),  # it holds out a period
    Column("study", JSON(none_as_null=True)),  # its distributions and proposals; NULL before 0.3.0
    UniqueConstraint("run_id", "outer_repeat", "outer_fold"),
)

trials = Table(
    "trials",
    metadata,
    _owner("search_id", "searches", primary_key=True),
    Column("trial", Integer, primary_key=True),
    _required("model", Text),
    Column("scorer", Text),
    Column("strategy", Text),
    Column("k", Integer),
    _required("params", JSON),
    _required("size", Integer),
    _required("metric", Text),
    *_interval("inner_score", "inner_", nullable=True),
    Column("inner_loss", Double),  # the score, negated where higher is better: for sorting
    Column("winner", Integer),  # 1 for the chosen trial; 2, 3, ... for the rest of a blend
    Column("failure", Text),
    _required("seconds", Double),
    Column("origin", Text),
    Column("weight", Double),  # of a winner
    _of_simple_model(),
    Column("transformer", Text),  # NULL, like the next, where the trial has no preprocessing
    Column("transformer_params", JSON(none_as_null=True)),
)

held_out = Table(
    "held_out",
    metadata,
    _id(),
    _owner("search_id", "searches", index=True),
    Column("family", Text),  # NULL for the search's chosen model; only old runs have others
    *_predictions(),
)

other_predictions = Table(
    "other_predictions",
    metadata,
    _id(),
    _owner("search_id", "searches", index=True),
    _required("model", Text),  # a family's best trial, or the simple model
    _required("arrays", LargeBinary),  # NumPy's .npz, for the same rows as in held_out
)

models = Table(
    "models",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    _required("document", JSON),
    Column("simple_document", JSON(none_as_null=True)),
)

estimates = _of_run("estimates", _required("metric", Text), *_interval("value"))

evaluations = Table(
    "evaluations",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("run_id", "runs", index=True),
    _required("number", Integer),  # among the run's, from 1
    _required("evaluated_at", Text),
    Column("data_path", Text),
    Column("data_hash", Text),
    Column("rows", Integer),  # NULL, like details, for a test file of the first release
    _required("simple", Boolean),
    _required("with_search", Boolean),
    Column("details", JSON),
)

evaluation_predictions = Table(
    "evaluation_predictions",
    metadata,
    _id(),
    _owner("evaluation_id", "evaluations", index=True),
    *_predictions(),
)

cohort_scores = _of_run(
    "cohort_scores",
    Column("evaluation", Integer),  # its number; NULL for the run's held-out rows
    Column("column_name", Text),  # NULL, like the two below, for all of an evaluation's rows
    Column("level", Text),
    Column("level_rows", Integer),
    _required("metric", Text),
    *_interval("value", nullable=True),
    Column("baseline", Double),
    Column("level_events", Integer),
)

row_levels = Table(
    "row_levels",
    metadata,
    _id(),
    _owner("run_id", "runs"),
    Column("evaluation", Integer),  # its number; NULL for the run's own rows
    _required("data_row", Integer),
    _required("column_name", Text),
    _required("level", Text),
    Index(None, "run_id", "data_row"),
)

simple_estimates = _of_run(
    "simple_estimates",
    _required("metric", Text),
    *_interval("value"),
    *_interval("difference", "difference_", nullable=True),  # from the final model, in run's metric
)

reference_scores = _of_run(
    "reference_scores",
    _required("kind", Text),  # "baseline", "training", "inner", "simple training", ...
    _required("metric", Text),
    _required("value", Double),
)

standings = _of_run(
    "standings",
    _required("model", Text),
    *_interval("value"),
    *_interval("difference", "difference_"),
    _required("tied", Boolean),
)

confusion = _of_run(
    "confusion",
    _required("actual_label", Text),
    _required("predicted_label", Text),
    _required("rows", Double),
)

warnings = _of_run(
    "warnings",
    _required("code", Text),
    _required("message", Text),
    Column("details", JSON(none_as_null=True)),  # its treatment, facts and remedies
)

weights = _of_run(
    "weights",
    _required("feature", Text),
    Column("level", Text),
    Column("label", Text),
    _required("value", Double),
    _required("standardised", Double),
    _of_simple_model(),
    Column("low", Double),  # of a model that was fixed in advance
    Column("high", Double),
)

importances = _of_run(
    "importances", _required("feature", Text), *_interval("value"), _of_simple_model()
)

stand_ins = _of_run(
    "stand_ins",
    _required("feature", Text),
    _required("other", Text),
    _required("correlation", Double),
)

curve_points = _of_run(
    "curve_points",
    _required("curve", Text),
    _required("model", Text),
    _required("axis", Text),
    _required("x", Double),
    _required("series", Text),
    _required("metric", Text),
    _required("value", Double),
    Column("low", Double),
    Column("high", Double),
)

permutations = Table(
    "permutations",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("score", Double),
    _required("frequencies", JSON),
    Column("simple_frequencies", JSON),
)
