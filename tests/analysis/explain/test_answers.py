"""Messages that are returned or logged, and the bodies that they arrive in."""

from __future__ import annotations

import json

import pytest

MESSAGE = '"auto" tools need a parser to be set'
BODY = {"error": {"message": MESSAGE, "type": "BadRequestError", "code": 400}}


@pytest.mark.parametrize(
    ("message", "role", "statement"),
    [
        ("Messages cannot be empty.", "returned", 'return "Messages'),
        (MESSAGE, "returned", "return self.refuse("),
        ("The input (9 tokens) exceeds the allowed length", "returned", "return False, problem"),
        ("The lease of r-1 ran out before it was served", "written", "logging.error("),
        ("The queue has reached its limit of 8 requests", "raised", "raise RuntimeError(LIMIT"),
    ],
)
def test_a_message_is_found_however_it_leaves(explained, message, role, statement) -> None:
    found = explained(message)
    assert (found["role"], found["doubtful"]) == (role, False)
    assert found["statement"].startswith(statement)


def test_a_docstring_is_not_a_message(explained) -> None:
    assert explained("Nothing here describes the weather on the coast.") is None


@pytest.mark.parametrize(
    "log",
    [
        json.dumps(BODY),
        json.dumps(BODY, indent=2),
        json.dumps({"detail": MESSAGE}),
        json.dumps({"error": {"message": f"upstream said {json.dumps(BODY)}", "code": 502}}),
        f"sending\nHTTP 400: {json.dumps(BODY)}\ndone",
        f'  File "client.py", line 1, in send\nclient.BadRequestError: Error code: 400 - {BODY}',
        f"Error code: 400 - {BODY}".partition("', 'type")[0],
    ],
)
def test_the_message_is_taken_out_of_a_body(explained, log) -> None:
    found = explained(log)
    assert (found["message"], found["role"], found["doubtful"]) == (MESSAGE, "returned", False)
    assert found["guard"].startswith("if request.tools:")
