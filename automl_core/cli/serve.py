from pathlib import Path
from typing import Any

import click

from automl_core.cli import options


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--token",
    envvar="AUTOML_TOKEN",
    help="Every client must send it.  [default: $AUTOML_TOKEN, or one made for you]",
)
@click.option(
    "--uploads",
    type=click.Path(file_okay=False, path_type=Path),
    default="automl-uploads",
    show_default=True,
    help="Keeps the tables, so that runs can resume.",
)
@click.option(
    "--max-upload",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="MB",
    help="The largest table.",
)
@click.option(
    "--max-queue",
    type=click.IntRange(1),
    default=8,
    show_default=True,
    metavar="N",
    help="Runs waiting or running.",
)
@click.option(
    "--max-minutes",
    type=float,
    default=60,
    show_default=True,
    metavar="N",
    help="Stop a run that searches for longer.",
)
@click.option(
    "--max-memory",
    type=click.IntRange(1),
    metavar="MB",
    help="For all searches and tables together.  [default: half of the machine's]",
)
@click.option(
    "--root-path",
    default="",
    callback=lambda context, option, path: path.rstrip("/"),
    metavar="PATH",
    help="Where a proxy shows the server, such as /automl.",
)
@options.plugin
@options.workers
@options.db
def command(
    host: str, port: int, token: str | None, jobs: int, cluster: str | None, **flags: Any
) -> None:
    """Serve web pages and an HTTP API that start and read runs."""
    from importlib.util import find_spec

    from automl_core.cli.output import say
    from automl_core.core.problems import missing_extra
    from automl_core.core.records import Workers

    if not all(map(find_spec, ["fastapi", "filelock", "psutil", "python_multipart", "uvicorn"])):
        raise missing_extra("`automl serve`", "serve")
    from automl_core.service.config import Config
    from automl_core.service.server import serve, stored_token

    secret = stored_token(flags["uploads"]) if token is None else token
    query = f"?token={secret}" if token is None else ""  # one that was given is never printed
    config = Config(token=secret, workers=Workers(jobs, cluster), **flags)
    serve(config, host, port, lambda url: say(f"Serving {url}/{query} until Ctrl-C."))
