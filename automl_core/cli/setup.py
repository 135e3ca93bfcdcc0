"""The commands that list plugins and start the server."""

from dataclasses import asdict
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from automl_core.cli import given, options
from automl_core.cli.output import plugins_on_stderr, print_json, say, tell
from automl_core.core.documents import from_document
from automl_core.core.problems import missing_extra


@click.group(invoke_without_command=True)
@options.plugin
@options.as_json
@click.pass_context
def plugins(context: click.Context, /, as_json: bool, **_: object) -> None:
    """List the plugins' models, scorers, metrics and so on, or check one."""
    if context.invoked_subcommand:
        context.obj = context.params  # they mean the same before `check` as after it
        return
    from automl_core.plugin.describe import describe_plugins
    from automl_core.report.terminal import printable, table

    registry = given.registry()
    tell(registry.problems)
    with plugins_on_stderr():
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
def check(before: dict[str, Any], name: str, plugins: tuple[str, ...], as_json: bool) -> None:
    """Test that a plugin of this name keeps its contract."""
    from automl_core.plugin.conformance import check_named
    from automl_core.plugin.registry import Registry

    with plugins_on_stderr():
        check_named(Registry.load([*before["plugins"], *plugins]), name)
    if as_json or before["as_json"]:
        print_json({"name": name, "passed": True})
    else:
        click.echo(f"{name} passes every check.")


@click.command()
@options.value("--host", None, "The address to listen on.", default="127.0.0.1")
@options.value("--port", None, "0 takes a free one.", type=click.IntRange(0, 65535), default=8000)
@options.value(
    "--token",
    None,
    "Every client must send it.  [default: $AUTOML_TOKEN, or one made for you]",
    envvar="AUTOML_TOKEN",
)
@options.value(
    "--uploads",
    None,
    "Keeps the tables, so that runs can resume.",
    type=click.Path(file_okay=False, path_type=Path),
    default="automl-uploads",
)
@options.value("--max-upload", "MB", "The largest table.", type=click.IntRange(1), default=100)
@options.value("--max-queue", "N", "Runs waiting or running.", type=click.IntRange(1), default=8)
@options.value("--max-minutes", "N", "Stop a run that searches for longer.", type=float, default=60)
@options.value(
    "--max-memory",
    "MB",
    "For all searches and tables together.  [default: half of the machine's]",
    type=click.IntRange(1),
)
@options.value("--root-path", "PATH", "Where a proxy shows the server, such as /automl.")
@options.plugin
@options.workers
@options.db
def serve(host: str, port: int, token: str | None, root_path: str | None, **flags: Any) -> None:
    """Serve web pages and an HTTP API that start and read runs."""
    if not all(map(find_spec, ["fastapi", "filelock", "psutil", "python_multipart", "uvicorn"])):
        raise missing_extra("`automl serve`", "serve")
    from automl_core.service import server
    from automl_core.service.config import Config

    secret = server.stored_token(flags["uploads"]) if token is None else token
    query = f"?token={secret}" if token is None else ""  # one that was given is never printed
    root = (root_path or "").rstrip("/")
    config = from_document(Config, flags, token=secret, workers=given.workers(), root_path=root)
    server.serve(config, host, port, lambda url: say(f"Serving {url}/{query} until Ctrl-C."))
