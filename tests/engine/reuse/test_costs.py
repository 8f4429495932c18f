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
