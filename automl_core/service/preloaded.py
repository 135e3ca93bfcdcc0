"""The slow imports. One process pays for them, and the server's workers are copies of it."""

from contextlib import suppress

import numba

import automl_core.analysis.compare
import automl_core.report.page
import automl_core.run
import automl_core.service.case
import automl_core.service.new_rows
import automl_core.service.survey
import automl_core.service.work
import automl_core.store.migrate  # noqa: F401
from automl_core.core.problems import AutoMLError
from automl_core.plugin.registry import Registry

with suppress(AutoMLError):  # the first worker meets it again, and reports it
    Registry.load()
numba.njit("void()")(lambda: None)  # the first compiled function sets the compiler up, in a second
