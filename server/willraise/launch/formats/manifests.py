"""The commands of a YAML file: those of its containers, and the `run` scripts of its jobs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from willraise.base.text import Text
from willraise.launch.commands import Command, Container, Word
from willraise.launch.formats import charts
from willraise.launch.formats.compose import Compose
from willraise.launch.formats.kubernetes import Kubernetes
from willraise.launch.formats.loose_yaml import LooseYaml
from willraise.launch.formats.yaml_gpus import of_task
from willraise.launch.formats.yaml_nodes import Node, YamlFile
from willraise.launch.mapped import Mapped
from willraise.launch.shell.collector import Shell
from willraise.launch.shell.words import Unreadable
from willraise.launch.shell.wrappers import shell_words

MAX_JOB_STEPS = 500

_IS_RENDERED = "the template gives these lines"
_IS_APPLIED = "the text is used as it stands"


def read_manifests(text: Text, shell: Shell) -> None:
    """Adds those of a file, which may be a chart's template or values for one."""
    file = YamlFile(text)
    if file.template_lines:
        _read_rendered(charts.renderings_of_template(text, shell), shell, _IS_RENDERED)
        return
    roots = _read(file, shell)
    # A template is not meant to be YAML yet.
    for line in () if file.is_template else file.broken_lines:
        shell.skipped.append(f"line {line} is not valid YAML, so its document was skipped")
    for chart, renderings in charts.renderings_with_values(roots, shell):
        first = len(shell.commands)
        _read_rendered(renderings, shell, f"these are values for the chart {chart}")
        shell.commands[first:] = map(
            partial(charts.with_own_options, shell), shell.commands[first:]
        )


def read_embedded(shell: Shell, text: Mapped) -> None:
    """Adds those of a text in a page or a string, which may well be an excerpt."""
    with suppress(Unreadable), shell.deeper():
        _read_rendered([text] if text else [], shell, _IS_APPLIED)


def _read_rendered(texts: Iterable[Mapped], shell: Shell, clause: str) -> None:
    first = len(shell.commands)
    for text in texts:
        file = YamlFile.of(shell.path, text)
        file.is_rendered = True
        _read(file, shell)
    distinct = {(each.texts, each.span): each for each in shell.commands[first:]}
    shell.commands[first:] = (each.supposed(clause) for each in distinct.values())


def _read(file: YamlFile, shell: Shell) -> list[Node]:
    compose, kubernetes = Compose(shell.images, shell.files), Kubernetes(shell.images, file)
    roots = list(file.documents())
    for root in roots:
        for command in (*compose.commands(root), *kubernetes.commands(root), *_jobs(root)):
            shell.run_command(command)
        if not file.is_rendered or root.origin.file.path == shell.path:
            LooseYaml(shell, partial(read_embedded, shell)).read(root)
    return roots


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
            yield Command(words, environment, None, Container(), gpus=of_task(scopes[0]))
