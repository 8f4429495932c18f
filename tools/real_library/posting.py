"""Sends a script's `curl` requests to a library's real application, in this process."""

import argparse
from typing import Any, NoReturn
from urllib.parse import urlsplit

from harness import Cut

commands: list[list[str]] = []
"""The arguments of each `curl` in the script that is being run."""


class HTTPError(Exception):
    """The server refused a request."""


def send(application: Any, ending: str = "") -> NoReturn:
    """Posts each request to its path with that ending. Raises `Cut` if none is refused."""
    from fastapi.testclient import TestClient

    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("-d", "--data")
    parser.add_argument("-H", action="append", default=[], dest="headers")
    for given in map(parser.parse_args, commands):
        headers = {"content-type": "application/x-www-form-urlencoded"}
        headers |= {k.lower(): v for k, _, v in (each.partition(": ") for each in given.headers)}
        path = urlsplit(given.url).path + ending
        answer = TestClient(application).post(path, content=given.data, headers=headers)
        if answer.is_error:
            body = answer.json()
            raise HTTPError(body.get("error", body).get("message", answer.text))
    raise Cut
