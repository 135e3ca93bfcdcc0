"""Shorthand for the migrations. Released ones use it, so it must not change its meaning."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def owner(name: str, table: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, key, nullable=False, **options)


def serial() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def create_list(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, serial(), owner("run_id", "runs", index=True), *columns)
