"""The `automl` command, run in this process."""

from click.testing import CliRunner

from automl_core.cli import main


def run_automl(*arguments, status=0, stdin=None, color=False):
    """Returns click's result. The command must exit with `status`."""
    words = [str(argument) for argument in arguments]
    result = CliRunner().invoke(main, words, input=stdin, color=color, catch_exceptions=False)
    assert result.exit_code == status, f"{words}\n{result.output}"
    return result
