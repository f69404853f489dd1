"""The folder of a decomposed mesh, which appears whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from graphkit.io.atomic import naming
from graphkit.io.stores import adapter_for
from graphkit.io.termination import cleaning_up
from graphkit.model.errors import InvalidOption, StoreError
from graphkit.model.graph import Graph
from graphkit.model.subdomain import Subdomain
from graphkit.runtime import progress
from graphkit.runtime.timers import timed

_OWN_FILE = re.compile(r"mesh\.pvtu|rank_\d+\.(txt|vtu)")


class _RankWriter(Protocol):
    def check_ranks_source(self, evidence: object) -> None: ...

    def write_ranks(self, folder: Path, evidence: object, subdomains: Sequence[Subdomain]) -> None: ...


def check_mesh(graph: Graph) -> None:
    cast(_RankWriter, adapter_for(Path())).check_ranks_source(graph.origin.evidence)


def check_folder(folder: Path, overwrite: bool) -> None:
    """Raise unless the folder is new, empty, or an earlier decomposition that may be replaced."""
    with naming(folder):
        real = folder.resolve()
        if not real.parent.is_dir():
            raise StoreError(f"Cannot write {folder}: No such file or directory, {folder.parent}.")
        if not os.access(real.parent, os.W_OK):
            raise StoreError(f"Cannot write {folder}: Permission denied in {real.parent}.")
        if not real.exists():
            return
        if not real.is_dir():
            raise StoreError(f"{folder} is not a folder; nothing was written.")
        if real.samefile(Path()):
            raise StoreError("The output would replace the working folder; nothing was written. Name a new folder.")
        entries = sorted(real.iterdir())
        if other := next((each for each in entries if not (_OWN_FILE.fullmatch(each.name) and each.is_file())), None):
            raise StoreError(
                f"{folder} holds {other.name}, which is no part of a decomposition; nothing was written. "
                "Name a new folder."
            )
        if entries and not overwrite:
            raise StoreError(f"{folder} already exists; nothing was written. Set overwrite to replace it.")


def write_ranks(graph: Graph, subdomains: Sequence[Subdomain], folder: Path, overwrite: bool) -> None:
    if empty := [domain.part for domain in subdomains if not domain.owned_count]:
        raise InvalidOption(f"Rank {empty[0]} would own no cell; nothing was written. Ranks run from 0, with no gap.")
    real = folder.resolve()
    hidden = real.with_name(f".graphkit-{secrets.token_hex(8)}")
    new, earlier = hidden / "new", hidden / "earlier"

    def clean_up() -> None:
        if earlier.exists() and not real.exists():
            earlier.rename(real)
        shutil.rmtree(hidden, ignore_errors=True)

    progress.report("Writing")
    with timed("write"), naming(folder), cleaning_up(clean_up):
        hidden.mkdir(mode=0o700)
        new.mkdir()
        cast(_RankWriter, adapter_for(folder)).write_ranks(new, graph.origin.evidence, subdomains)
        for path in new.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        check_folder(folder, overwrite)
        if real.exists():
            shutil.copymode(real, new)
            real.rename(earlier)
        new.rename(real)
