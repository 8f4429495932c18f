"""Pydantic's reports lead to a validator's `raise`, or to the field."""

from __future__ import annotations

import json

import pytest


def report(location: str, text: str, kind: str) -> str:
    return (
        "pydantic_core._pydantic_core.ValidationError: 1 validation error for Chat\n"
        f"{location}  {text} [type={kind}, input_value={{'error': 1}}, input_type=dict]\n"
        f"    For further information visit https://errors.pydantic.dev/2.11/v/{kind}\n"
    )


def listed(location: object, text: str, kind: str) -> list[dict]:
    return [{"type": kind, "loc": location, "msg": text, "input": 0}]


@pytest.mark.parametrize("location", ["", "top_count\n"])
def test_a_validators_message_leads_to_its_raise(explained, location) -> None:
    text = "Value error, thirteen is not a count that we serve"
    found = explained(report(location, text, "value_error"))
    assert (found["role"], found["doubtful"]) == ("raised", False)
    assert found["options"] == ["Chat(top_count=...)"]


@pytest.mark.parametrize(
    ("location", "field"),
    [("top_count", "top_count"), ("mode", "mode"), ("streaming.interval", "interval")],
)
@pytest.mark.parametrize("line_end", ["\n", " ", "\n[rank1]: "])
def test_pydantics_message_leads_to_the_field(explained, location, field, line_end) -> None:
    log = report(f"{location}\n", "Input should be greater than 0", "greater_than")
    found = explained(log.replace("\n", line_end))
    assert (found["role"], found["doubtful"]) == ("declared", False)
    assert found["statement"].startswith(f"{field}: ")
    assert found["accepted"] == (["'fast'", "'exact'"] if field == "mode" else [])


@pytest.mark.parametrize(
    "body",
    [
        {"detail": listed(["body", "mode"], "Input should be 'fast'", "literal_error")},
        {"error": {"message": str(listed(("body", "mode"), "Field required", "missing"))}},
        {"error": {"message": str(listed("body.mode", "Field required", "missing")[0])}},
    ],
)
def test_a_servers_list_leads_to_the_field_of_the_request(explained, body) -> None:
    found = explained(json.dumps(body))
    assert (found["statement"], found["doubtful"]) == ('mode: Mode = "fast"', False)
    assert found["options"] == ['"mode" in the request']


def test_the_endpoint_picks_among_requests_with_the_field(explained) -> None:
    body = json.dumps({"detail": listed(["body", "top_count"], "Field required", "missing")})
    assert explained(body)["doubtful"]
    found = explained(f'"POST /embed HTTP/1.1" 400\n{body}')
    assert (found["statement"], found["doubtful"]) == ("top_count: int", False)


def test_an_unknown_field_gets_the_nearest_as_a_guess(explained) -> None:
    found = explained(report("top_cuont\n", "Extra inputs are not permitted", "extra_forbidden"))
    assert found["doubts"] == ["Chat has no field top_cuont. This is the nearest."]
    assert explained(report("zebra\n", "Extra inputs are not permitted", "extra_forbidden")) is None
