"""The examples are scripts, and no package."""

import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def example(name, function):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))[function]
