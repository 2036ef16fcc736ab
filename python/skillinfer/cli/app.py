"""The Typer application. It imports nothing heavy, so that `--help` is quick."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from skillinfer.cli.options import COMMANDS
from skillinfer.cli.running import execute, guarded
from skillinfer.cli.shared_options import Common

__all__: list[str] = []


# Rich's help would cut the longer flags short at 80 columns.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        with guarded():
            import skillinfer

            version, build = skillinfer.__version__, skillinfer.instruction_set
            print(f"skillinfer {version} (instruction set: {build})")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version and the instruction set in use.",
        ),
    ] = False,
) -> None:
    """Infer a whole profile from a few measurements, and measure how well that works.

    Start with `skillinfer evaluate`, which needs no file.
    """


def _is_default(ctx: Any, name: str) -> bool:
    source = ctx.get_parameter_source(name)
    return source is not None and source.name == "DEFAULT"


class _SectionedCommand(TyperCommand):
    """Plain help, with the shared options under headings; some flags set others' defaults."""

    def invoke(self, ctx: Any) -> Any:
        # Only here can a value that was typed be told from the default.
        implied = COMMANDS.get(self.name or "", Common).implied_by(ctx.params)
        ctx.params |= {name: value for name, value in implied.items() if _is_default(ctx, name)}
        return super().invoke(ctx)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or usual
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


def _callback(name: str, options: type[Common]) -> Callable[..., None]:
    """A function whose parameters are the fields of `options`, which is what Typer reads."""

    def callback(**given: Any) -> None:
        execute(name, options(**given))

    callback.__annotations__ = {field.name: field.type for field in dataclasses.fields(options)}
    signature = inspect.signature(options).replace(return_annotation=inspect.Signature.empty)
    callback.__signature__ = signature  # type: ignore[attr-defined]
    return callback


for _name, _options in COMMANDS.items():
    app.command(_name, cls=_SectionedCommand, help=inspect.getdoc(_options))(
        _callback(_name, _options)
    )


@app.command("mcp", cls=_SectionedCommand)
def _mcp(
    folders: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FOLDER",
            help="Where it may read files. With none, it has only the bundled tables.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Serve an assistant over stdin and stdout, by the Model Context Protocol.

    The assistant's client starts this command. It writes no file.
    """
    with guarded():
        from skillinfer.cli.commands.mcp import run

        run(folders or [])
