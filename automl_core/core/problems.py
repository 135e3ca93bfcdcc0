"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class AutoMLError(ValueError):
    """A mistake in the input. The message names the cause, then the mend."""


def unknown(kind: str, name: str, known: Iterable[str]) -> AutoMLError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), names, n=1)
    if nearest:
        return AutoMLError(f"There is no {kind} {name!r}. Did you mean {names[nearest[0]]!r}?")
    listed = ", ".join(repr(option) for option in list(names.values())[:20])
    more = f" and {len(names) - 20:,} more" if len(names) > 20 else ""
    return AutoMLError(f"There is no {kind} {name!r}. Choose from: {listed or 'none'}{more}.")


def missing_extra(purpose: str, extra: str) -> AutoMLError:
    """The error for a feature whose optional dependencies are not installed."""
    return AutoMLError(
        f"{purpose} needs the {extra!r} extra. In the project's folder, run: "
        f'pip install ".[{extra}]"'
    )


def listed(items: Sequence[str]) -> str:
    """A list, cut to fit a message."""
    return ", ".join(items[:5]) + (f" and {len(items) - 5:,} more" if len(items) > 5 else "")
