"""Work that is repeated or that grows is bounded, and recalling it changes no result."""

from support.installed import check_with


def test_a_one_line_test_is_answered_by_what_a_collection_holds_at_the_time(tmp_path):
    source = """
def has(kinds, kind):
    return any(each is kind for each in kinds)

def survey():
    kinds, seen = [int], []
    for _ in range(2):
        seen.append(has(kinds, str))
        seen.append(has(kinds, str))
        kinds.append(str)
    return tuple(seen)

SEEN = survey()

def expect(index, value):
    if SEEN[index] is not value:
        raise ValueError(index)
"""
    program = """
    from kit import expect
    expect(1, False)
    expect(2, True)
    expect(3, False)  # raises: ValueError
    """
    check_with(tmp_path, source, program)


def test_a_one_line_function_that_changes_its_argument_is_run_each_time(tmp_path):
    source = """
def take(items):
    return items.pop() is int

def survey():
    first, second = [int], [int]
    take(first)
    take(second)
    return len(second)

LEFT = survey()

def expect(count):
    if LEFT != count:
        raise ValueError(count)
"""
    program = """
    from kit import expect
    expect(0)
    expect(1)  # raises: ValueError
    """
    check_with(tmp_path, source, program)


def test_a_costly_loop_that_may_have_ended_is_not_unrolled_to_the_end(tmp_path):
    source = """
import os

def search(rounds, mode):
    for _ in range(rounds):
        for _ in range(600):
            total = 0
        if os.getpid():
            break
    if mode != "fast":
        raise ValueError(mode)
"""
    program = """
    from kit import search
    search(20, "slow")  # raises: ValueError
    """
    check_with(tmp_path, source, program)


def test_a_call_that_no_written_value_reaches_is_left_to_its_summary(tmp_path, entered):
    source = """
def prepare(data, settings):
    total = 0
    for n in range(100):
        total += n
    settings["size"] = finish(total)

def finish(total):
    return total
"""
    program = """
    from kit import prepare
    def main(data):
        prepare(data, data)
        prepare(data)  # raises: TypeError
    """
    check_with(tmp_path, source, program, "main({})")
    assert "prepare" in entered
    assert "finish" not in entered


def test_a_variable_of_a_great_many_branches_hides_neither_its_writes_nor_a_later_mistake(tmp_path):
    branches = "".join(
        f"t{n} = {{}}\nif len(sys.argv) * {n} == 0:\n    table = t{n}\n" for n in range(450)
    )
    program = f"import sys\n{branches}table['k'] = 1\nt0['k']\nint('x')  # raises: ValueError\n"
    check_with(tmp_path, "", program)


def test_a_helper_that_is_given_up_leaves_the_checks_after_it_their_turn(tmp_path):
    probes = "".join(f"    if os.getppid() == -{n}: print({n})\n" for n in range(1, 60))
    helpers = "".join(f"def probe{n}():\n{probes}" for n in range(4))
    source = f"""import os
{helpers}
def start(size):
    probe0(), probe1(), probe2(), probe3()
    if os.getppid() == 1:
        print(1)
    if size < 1:
        raise ValueError(size)
"""
    check_with(tmp_path, source, "from kit import start\nstart(0)  # raises: ValueError\n")
