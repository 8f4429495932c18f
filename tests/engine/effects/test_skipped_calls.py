"""A call that isn't followed may do whatever its source shows, or anything if that is unknown."""

import pytest

from support.installed import check_with
from support.snippets import check

SLOW = "    for _ in range(150):\n        for _ in range(150):\n            total = 1\n"
JOB = "class Job:\n    def __init__(self):\n        self.state = None\n        self.parts = []\n"


def chain(depth, last):
    links = "".join(f"def step{n}(job):\n    step{n + 1}(job)\n" for n in range(depth))
    return f"{JOB}{links}def step{depth}(job):\n    {last}\n"


@pytest.mark.parametrize("depth", [1, 30, 120])
def test_a_write_counts_at_any_depth(tmp_path, depth):
    program = "import kit\njob = kit.Job()\nkit.step0(job)\njob.state + 1\n"
    check_with(tmp_path, chain(depth, "job.state = 1"), program)


@pytest.mark.parametrize("name", ["encode", "to_list", "tokens", "get", "copy", "is_ready"])
def test_the_name_of_a_method_proves_nothing(tmp_path, name):
    method = f"def {name}(self):\n{SLOW}    self.state = 1\n"
    library = f"{JOB}{method}Job.{name} = {name}\n"
    check_with(tmp_path, library, f"import kit\njob = kit.Job()\njob.{name}()\njob.state + 1\n")


def test_what_a_skipped_function_leaves_alone_stays_known(tmp_path):
    library = f"import os\n{JOB}def slow(job):\n{SLOW}    job.parts.append(1)\n"
    library += "def work(job):\n    if os.getpid():\n        slow(job)\n"
    program = """
        import kit
        job = kit.Job()
        kit.work(job)
        job.parts[0]
        job.state + 1  # raises: TypeError
    """
    check_with(tmp_path, library, program)


def test_a_container_that_is_handed_out_may_be_changed(tmp_path):
    library = f"{JOB}def parts_of(job):\n{SLOW}    return job.parts\n"
    program = "import kit\njob = kit.Job()\nkit.parts_of(job).append(1)\njob.parts[0]\n"
    check_with(tmp_path, library, program)


def test_a_skipped_property_may_set_attributes(tmp_path):
    library = f"{JOB}def prepare(self):\n{SLOW}    self.size = 1\nJob.ready = property(prepare)\n"
    check_with(tmp_path, library, "import kit\njob = kit.Job()\njob.ready\njob.size\n")


def test_a_callee_that_is_found_at_run_time_may_add_attributes(tmp_path):
    library = {
        "__init__.py": f"import importlib, os\n{JOB}"
        "def extend(job):\n"
        "    importlib.import_module(os.name[:0] + 'kit.extra').attach(job)\n",
        "extra.py": "def attach(job):\n    job.size = 1\n",
    }
    check_with(tmp_path, library, "import kit\njob = kit.Job()\nkit.extend(job)\njob.size\n")


def test_compiled_code_calls_the_methods_that_it_was_given():
    check("""
        from xml.etree import ElementTree
        import os
        ElementTree.fromstring("<a/>" + os.name[:0])
    """)


def test_a_callback_inside_a_container_is_lent_with_it():
    check(
        """
        import bus
        seen = []
        bus.listeners[:] = [("start", lambda event: seen.append(event))]
        bus.send("start")
        seen[0]
        """,
        {
            "bus.py": """
                listeners = []
                def send(event):
                    for _, listener in listeners:
                        listener(event)
            """
        },
    )


@pytest.mark.parametrize("budget", [0, 2_000])
def test_a_callback_changes_its_variables_each_time_that_they_are_set(monkeypatch, budget):
    monkeypatch.setattr("willraise.engine.effects.callbacks.MAX_STEPS", budget)
    check("""
        import os
        outside = eval(os.name[:0] + "lambda f, kept=[]: kept.append(f) or kept[0]()")
        def work(outside):
            count, other = 0, 0
            def bump():
                nonlocal count
                count += 1
            outside(bump)
            for _ in range(3):
                count = 0
                outside(None)
                1 // count
            1 // other  # raises: ZeroDivisionError
        work(outside)
    """)


def test_a_value_that_may_go_through_a_descriptor_is_still_that_value():
    check("""
        import os
        class Node:
            parent = eval(os.name[:0] + "None")
        root, child = Node(), Node()
        root.children = []
        child.parent = root
        child.parent.children.append(child)
        root.children[0]
    """)


def test_an_object_that_is_reached_in_many_ways_escapes_once(tmp_path):
    layers = "".join(f"    a{n + 1} = [[a{n}], [a{n}]]\n" for n in range(40))
    library = f"{JOB}def keep(job, sink):\n{SLOW}    a0 = job\n{layers}    sink(a40)\n"
    program = "import kit, os\njob = kit.Job()\nkit.keep(job, id)\nint('x')  # raises: ValueError\n"
    check_with(tmp_path, library, program)


def test_unknown_code_may_fill_a_list_that_was_put_in_a_global():
    check(
        """
        stack = []
        def push():
            stack.append(1)
        def work(parse):
            global stack
            stack = []
            parse()
            stack.pop()
        """,
        then="work(push)",
    )
