import click

from automl_core.cli import options


@click.command(context_settings={"ignore_unknown_options": True})  # SQL may start with "--"
@click.argument("sql")
@options.db
@options.as_csv
@options.as_json
def command(sql: str, db: str, as_csv: bool, as_json: bool) -> None:
    """Run one SELECT on the database.

    Start from the views run_results and trial_results.
    """
    from automl_core.cli.output import print_csv, print_json, print_table
    from automl_core.core.problems import AutoMLError
    from automl_core.store.database import open_database
    from automl_core.store.query import run_query

    answer = run_query(open_database(db), sql)
    if not answer.columns:
        raise AutoMLError("The query gives no columns. Try: SELECT * FROM run_results")
    if as_json:
        if len(set(answer.columns)) < len(answer.columns):
            raise AutoMLError("JSON cannot hold two columns of one name. Rename one with AS.")
        print_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    elif as_csv:
        print_csv(answer.columns, answer.rows)
    else:
        print_table(answer.columns, ([_cell(value) for value in row] for row in answer.rows))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value)
