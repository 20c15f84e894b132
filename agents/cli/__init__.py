"""The command `card-envs`."""

import gc
import io
import sys

import typer

from card_agents.processes import signals_as_interrupts
from card_envs.core.checks import FROM_AN_AGENT, BadInput
from card_envs.jit.mistakes import CompileError

from .advise import advise
from .analyse import analyse
from .console import errors, plain
from .dataset import dataset
from .deal import deal
from .evaluate import evaluate
from .exploitability import exploitability
from .lineup import one_flag_each
from .listing import list_envs
from .play import play
from .plot import plot
from .replay import replay
from .tournament import tournament
from .train import train
from .watch import watch

_BAD_INPUT = 2
_FLAGS_OF_MANY = {"evaluate": "--agent", "tournament": "--agent", "train": "--seeds"}

app = typer.Typer(
    help="Four classic card games for reinforcement learning.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(list_envs)
app.command()(train)
app.command()(plot)
app.command()(evaluate)
app.command()(tournament)
app.command()(exploitability)
app.command()(play)
app.command()(watch)
app.command()(replay)
app.command()(advise)
app.command()(analyse)
app.command()(dataset)
app.command()(deal)


def main(arguments: list[str] | None = None) -> None:
    arguments = typed = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in _FLAGS_OF_MANY:
        arguments = one_flag_each(arguments, _FLAGS_OF_MANY[arguments[0]])
    gc.set_threshold(100_000)  # loading torch would otherwise set off hundreds of collections
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console has "±" or Chinese
    try:
        with signals_as_interrupts():
            app(arguments, prog_name="card-envs", obj=typed)
    except (BadInput, CompileError, OSError, MemoryError) as error:
        if FROM_AN_AGENT in getattr(error, "__notes__", ()):
            raise
        errors.print(plain(f"error: {error}"), soft_wrap=True)
        raise SystemExit(_BAD_INPUT) from None
