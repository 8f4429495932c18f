"""Requests, checked against the server that they go to."""

import pytest

from support.workers import project
from willraise.base.errors import WillraiseError

SERVER = {"project/serve.sh": "acme serve org/chat\n"}
URL = "http://localhost:8000/v1/completions"
BAD = """'{"model": "org/chat", "temperature": -1}'"""
POST = "import requests\n\nrequests.post({!r}, json={{'model': 'org/chat', 'temperature': -1}})\n"
CLIENT = """\
from openai import OpenAI

client = OpenAI(base_url="http://127.0.0.1:8000/v1")
client.completions.create(model="org/chat", prompt="a", temperature=-1)
"""


def curl(body=BAD, url=URL):
    return f"curl -s {url} -H 'Content-Type: application/json' -d {body}\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ask.sh", curl()),
        ("ask.sh", f"curl --json {BAD} localhost:8000/v1/completions\n"),
        ("ask.py", POST.format(URL)),
        ("ask.py", CLIENT),
        ("README.md", f"```python\n{CLIENT}```\n"),
        ("README.md", f"```bash\n{curl()}```\n"),
    ],
)
def test_a_refused_value_is_marked(tmp_path, name, text):
    own = project(tmp_path, SERVER)
    assert own.marked(text, name) == [("warning", "invalid-value", "-1")]
    (found,) = own.check(text, name)
    assert found.exception == "HTTP 400"
    assert found.assumptions == ("it goes to the `acme serve` in serve.sh line 1",)
    assert own.check(text.replace("-1", "1"), name) == ()


def test_a_name_that_is_not_served_is_replaced(tmp_path):
    own, text = project(tmp_path, SERVER), curl("""'{"model": "chat"}'""")
    assert own.check(text)[0].exception == "HTTP 404"
    assert own.fixed(text) == text.replace('"chat"', '"org/chat"')


def test_curl_declares_a_form_unless_told_otherwise(tmp_path):
    (found,) = project(tmp_path, SERVER).check(f"curl {URL} -d {BAD}\n")
    assert found.exception == "HTTP 415"


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({}, curl()),
        (SERVER, curl(url=URL.replace("8000", "8001"))),
        (SERVER, curl(url=URL.replace("localhost", "example.com"))),
        (SERVER, curl(url=URL.replace("completions", "other"))),
        (SERVER, curl('"$BODY"')),
        (SERVER, curl("""'{"model": "'$NAME'"}'""")),
        (SERVER, curl("@body.json")),
        (SERVER | {"project/other.sh": "acme serve org/other\n"}, curl()),
        (SERVER | {"project/other.sh": "uvicorn app:app --port 8000\n"}, curl()),
        ({"project/serve.sh": "docker run acme/server:1.2.0 org/chat\n"}, curl()),
    ],
)
def test_with_no_evidence_there_is_no_finding(tmp_path, files, text):
    assert project(tmp_path, files).check(text) == ()


def test_a_published_port_leads_into_the_container(tmp_path):
    files = {"project/serve.sh": "docker run -p 9000:8000 acme/server:1.2.0 org/chat\n"}
    assert len(project(tmp_path, files).check(curl(url=URL.replace("8000", "9000")))) == 1


def test_a_documents_own_server_comes_first(tmp_path):
    text = "acme serve org/own &\n" + curl("""'{"model": "org/own"}'""")
    assert project(tmp_path, SERVER).check(text) == ()


def test_a_page_that_names_another_environment_assumes_the_release(tmp_path):
    text = f"```bash\nsource other/bin/activate\nacme serve org/chat &\n{curl()}```\n"
    (found,) = project(tmp_path).check(text, "README.md")
    assert found.assumptions[0].endswith("which runs Acme 1.2.0")


@pytest.mark.parametrize("server", ["serve.sh", "acme serve org/chat"])
def test_the_setting_names_the_server(tmp_path, server):
    files = SERVER | {"project/other.sh": "acme serve org/other\n"}
    assert len(project(tmp_path, files, server=server).check(curl())) == 1


def test_a_setting_that_names_none_is_an_error(tmp_path):
    with pytest.raises(WillraiseError, match="`server` must be one launch command"):
        project(tmp_path, server="missing.sh").check(curl())


def test_a_bodys_keys_can_show_its_endpoint(tmp_path):
    text = (
        "import requests\n\ndef ask(url):\n"
        "    requests.post(url, json={'text': 'a', 'sampling': {'max_tokens': 1}})\n"
    )
    marked = project(tmp_path, SERVER).marked(text, "ask.py")
    assert marked == [("warning", "unknown-argument", "'max_tokens'")]
    (tmp_path / "bare").mkdir()
    assert project(tmp_path / "bare").marked(text, "ask.py") == []


def test_a_sound_body_needs_no_search_for_its_server(tmp_path):
    own = project(tmp_path, SERVER)
    body = "{'text': 'a', 'sampling': {}}"
    text = f"import requests\n\ndef ask(url):\n    requests.post(url, json={body})\n"
    assert own.check(text, "ask.py") == ()
    assert own.root / "serve.sh" not in dict(own.workspace.sources.files.stamps())


def test_a_tests_requests_may_be_wrong_on_purpose(tmp_path):
    text = "import pytest\n" + POST.format(URL).replace("\n\n", "\n\ndef test_it():\n    ")
    assert project(tmp_path, SERVER).check(text, "test_ask.py") == ()
