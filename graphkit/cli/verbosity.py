"""The flag --verbose, which prints the time of each phase to standard error."""

import logging
import sys

import click

_FLAG = "--verbose"


def with_verbose(command: click.Command) -> click.Command:
    """Add the flag to a command, or to each command in a group. A command that has such a flag keeps its own."""
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            with_verbose(subcommand)
    elif not any(_FLAG in parameter.opts for parameter in command.params):
        help_text = "Print the time of each phase to standard error."
        command.params.append(
            click.Option([_FLAG], is_flag=True, expose_value=False, callback=_log_phases, help=help_text)
        )
    return command


class _StandardErrorHandler(logging.Handler):
    """This looks `sys.stderr` up for each line, since the progress bar replaces it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        logging.StreamHandler(sys.stderr).emit(record)


def _log_phases(context: click.Context, _parameter: click.Parameter, is_verbose: bool) -> None:
    if not is_verbose:
        return
    logger, handler = logging.getLogger("graphkit"), _StandardErrorHandler()
    earlier_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)

    @context.call_on_close
    def restore() -> None:
        logger.removeHandler(handler)
        logger.setLevel(earlier_level)
