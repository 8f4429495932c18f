"""`willraise models add|list|remove`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.base.stack import run_with_deep_stack
from willraise.cli.fetching import file_progress
from willraise.cli.terminal import counted, printable, say
from willraise.project.settings import find_root
from willraise.sources.fetch.models import FetchedModel, add_models, list_models, remove_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the actions and their options."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="fetch a model's or adapter's small files into the cache")
    add.add_argument(
        "names", nargs="*", metavar="ID", help="by default, those that the project names"
    )
    add.set_defaults(action=_add)
    actions.add_parser("list", help="show the fetched models").set_defaults(action=_list)
    remove = actions.add_parser("remove", help="delete fetched models")
    remove.add_argument("names", nargs="+", metavar="ID")
    remove.set_defaults(action=_remove)


def run(arguments: argparse.Namespace) -> int:
    """Does the chosen action."""
    return int(arguments.action(arguments))


def _add(arguments: argparse.Namespace) -> int:
    names = arguments.names or run_with_deep_stack(
        lambda: sorted(set(_named_in(find_root(Path.cwd()))))
    )
    if not names:
        say("The project names no model by a hub id, such as organization/model.")
    with file_progress() as show:
        outcome = add_models(names, show)
    for model in outcome.added:
        print(f"Added {_described(model)}")
    for model in outcome.present:
        print(f"Already have {_described(model)}")
    for problem in outcome.problems:
        say(f"willraise: {problem}")
    return 2 if outcome.problems else 0


def _named_in(root: Path) -> Iterator[str]:
    from willraise.analysis.files import documents_in, open_workspace
    from willraise.analysis.named_models import named_models, on_the_hub
    from willraise.project.discovery import Projects

    projects = Projects(root)
    workspace_of = cache(open_workspace)
    for path in projects.files(root, lambda problem: None):
        workspace = workspace_of(projects.of_folder(path.parent))
        with suppress(WillraiseError):
            documents = documents_in(path)
            named = [m for d in documents for m in named_models(workspace.checkers_for(d), d)]
            on_hub = on_the_hub(named, workspace.root, workspace.sources.files)
            yield from (each.name for each in on_hub)


def _list(arguments: argparse.Namespace) -> int:
    models = list_models()
    for model in models:
        print(_described(model))
    if not models:
        say("No models have been fetched. Add some with `willraise models add`.")
    return 0


def _remove(arguments: argparse.Namespace) -> int:
    status = 0
    for name in arguments.names:
        try:
            model = remove_model(name)
        except WillraiseError as error:
            say(f"willraise: {error}")
            status = 2
        else:
            print(f"Removed {_described(model) if model else name}")
    return status


def _described(model: FetchedModel) -> str:
    size = f"{counted(model.files, 'file')}, {model.size / 1e3:,.0f} kB"
    return printable(f"{model.name} at {model.commit[:7]} ({size})")
