from __future__ import annotations

from typing import TYPE_CHECKING

import click

from automl_core.cli import options

if TYPE_CHECKING:
    from automl_core.plugin.describe import PluginListing


@click.group(invoke_without_command=True)
@options.plugin
@options.as_json
@click.pass_context
def command(context: click.Context, plugins: tuple[str, ...], as_json: bool) -> None:
    """List the plugins' models, scorers, metrics and so on, or check one."""
    if context.invoked_subcommand:
        context.obj = (plugins, as_json)  # they mean the same before `check` as after it
        return
    from dataclasses import asdict

    from automl_core.cli.output import print_json, tell
    from automl_core.plugin.describe import describe_plugins
    from automl_core.plugin.registry import Registry

    registry = Registry.load(plugins)
    tell(registry.problems)
    described = describe_plugins(registry)
    if as_json:
        print_json([asdict(plugin) for plugin in described])
    else:
        _print_list(described)


@command.command()
@click.argument("name")
@options.plugin
@options.as_json
@click.pass_obj
def check(
    earlier: tuple[tuple[str, ...], bool], name: str, plugins: tuple[str, ...], as_json: bool
) -> None:
    """Test that a plugin of this name keeps its contract."""
    from automl_core.cli.output import print_json
    from automl_core.plugin.conformance import check_named
    from automl_core.plugin.registry import Registry

    earlier_plugins, earlier_json = earlier
    check_named(Registry.load(earlier_plugins + plugins), name)
    if as_json or earlier_json:
        print_json({"name": name, "passed": True})
    else:
        click.echo(f"{name} passes every check.")


def _print_list(described: list[PluginListing]) -> None:
    from itertools import groupby

    from automl_core.report.terminal import printable, table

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
