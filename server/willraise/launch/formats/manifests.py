"""The commands of a YAML file: those of its containers, and the `run` scripts of its jobs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from willraise.base.text import Text
from willraise.launch.commands import Command, Container, Word
from willraise.launch.formats.compose import Compose
from willraise.launch.formats.kubernetes import Kubernetes
from willraise.launch.formats.yaml_nodes import Node, YamlFile
from willraise.launch.shell.scripts import Shell
from willraise.launch.shell.words import Unreadable
from willraise.launch.shell.wrappers import shell_words
from willraise.sources import Files

MAX_JOB_STEPS = 500


def read_manifests(text: Text, shell: Shell, files: Files) -> None:
    file = YamlFile(text)
    compose, kubernetes = Compose(shell.images, files), Kubernetes(shell.images, text)
    for root in file.documents("command|args|entrypoint|extends|run:"):
        for command in (*compose.commands(root), *kubernetes.commands(root), *_jobs(root)):
            shell.run_command(command)
    # A template is not meant to be YAML yet.
    for line in () if file.is_template else file.broken_lines:
        shell.skipped.append(f"line {line} is not valid YAML, so its document was skipped")


def _jobs(root: Node) -> Iterator[Command]:
    """The scripts of a SkyPilot task or of a workflow's steps."""
    scopes = [[root]] if "resources" in root.fields else []
    for job in root.under("jobs").values():
        if len(scopes) < MAX_JOB_STEPS:
            scopes += [[root, job, step] for step in job.listed("steps")[:MAX_JOB_STEPS]]
    for around in scopes:
        if "shell" not in around[-1].fields or around[-1].text_of("shell") in ("bash", "sh"):
            with suppress(Unreadable):
                yield from _job(around)


def _job(scopes: list[Node]) -> Iterator[Command]:
    """A job runs on another machine. Its variables can be overridden when it is started."""
    tables = (scope.under(key) for scope in scopes for key in ("env", "envs"))
    environment = {name: Word.unknown(v.origin) for table in tables for name, v in table.items()}
    for key in ("setup", "run"):
        if scopes[-1].text_of(key) is not None:
            words = shell_words(scopes[-1].fields[key].word().content)
            yield Command(words, environment, None, Container())
