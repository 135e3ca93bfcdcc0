"""The commands that list plugins and start the server."""

from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from automl_core.cli import options
from automl_core.cli.output import print_json, say, tell
from automl_core.core.problems import missing_extra
from automl_core.core.records import Workers


@click.group(invoke_without_command=True)
@options.plugin
@options.as_json
@click.pass_context
def plugins(context: click.Context, plugins: tuple[str, ...], as_json: bool) -> None:
    """List the plugins' models, scorers, metrics and so on, or check one."""
    if context.invoked_subcommand:
        context.obj = (plugins, as_json)  # they mean the same before `check` as after it
        return
    from automl_core.plugin.describe import describe_plugins
    from automl_core.plugin.registry import Registry
    from automl_core.report.terminal import printable, table

    registry = Registry.load(plugins)
    tell(registry.problems)
    described = describe_plugins(registry)
    if as_json:
        print_json([asdict(plugin) for plugin in described])
        return
    for (kind, origin), same in groupby(described, lambda plugin: (plugin.kind, plugin.origin)):
        rows = []
        for plugin in same:
            facts = [*plugin.tasks, *plugin.abilities, *([] if plugin.default else ["opt-in"])]
            space = "; ".join(f"{name}: {values}" for name, values in plugin.space.items())
            lines = [line for line in (plugin.summary, ", ".join(facts), space) if line] or [""]
            rows += [["" if place else plugin.name, line] for place, line in enumerate(lines)]
        plural = "strategies" if kind == "strategy" else f"{kind}s"
        click.secho(printable(f"{plural.capitalize()} from {origin}"), bold=True)
        click.echo(table(["", ""], rows, indent="  ") + "\n")


@plugins.command()
@click.argument("name")
@options.plugin
@options.as_json
@click.pass_obj
def check(
    earlier: tuple[tuple[str, ...], bool], name: str, plugins: tuple[str, ...], as_json: bool
) -> None:
    """Test that a plugin of this name keeps its contract."""
    from automl_core.plugin.conformance import check_named
    from automl_core.plugin.registry import Registry

    earlier_plugins, earlier_json = earlier
    check_named(Registry.load(earlier_plugins + plugins), name)
    if as_json or earlier_json:
        print_json({"name": name, "passed": True})
    else:
        click.echo(f"{name} passes every check.")


def _limit(flag: str, default: int, metavar: str, text: str) -> Callable[[options.F], options.F]:
    kind = click.IntRange(1)
    return click.option(
        flag, type=kind, default=default, show_default=True, metavar=metavar, help=text
    )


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
@_limit("--max-upload", 100, "MB", "The largest table.")
@_limit("--max-queue", 8, "N", "Runs waiting or running.")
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
def serve(
    host: str, port: int, token: str | None, jobs: int, cluster: str | None, **flags: Any
) -> None:
    """Serve web pages and an HTTP API that start and read runs."""
    if not all(map(find_spec, ["fastapi", "filelock", "psutil", "python_multipart", "uvicorn"])):
        raise missing_extra("`automl serve`", "serve")
    from automl_core.service import server
    from automl_core.service.config import Config

    secret = server.stored_token(flags["uploads"]) if token is None else token
    query = f"?token={secret}" if token is None else ""  # one that was given is never printed
    config = Config(token=secret, workers=Workers(jobs, cluster), **flags)
    server.serve(config, host, port, lambda url: say(f"Serving {url}/{query} until Ctrl-C."))
