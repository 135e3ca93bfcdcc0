"""What is needed to read new rows as the training rows were read."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from automl_core.records import Document


@dataclass(frozen=True)
class Recipe:
    target: str | None = None

    def dump(self) -> Document:
        return asdict(self)

    @classmethod
    def load(cls, document: Document) -> Recipe:
        return cls(**document)
