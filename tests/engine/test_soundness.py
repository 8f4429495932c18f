"""Programs on which the engine once claimed more than was true."""

from support.snippets import check, same_as_cpython, silent

NEED = """
        import sys
        def need(value, wanted):
            if value != wanted:
                raise ValueError(value)
        class Box:
            n = 0
            def bump(self):
                self.n += 1
"""


def test_a_generator_does_its_work_one_element_at_a_time():
    check(f"""{NEED}
        def counting(box):
            for _ in range(3):
                box.bump()
                yield
        box = Box()
        next(counting(box))
        need(box.n, 1)
    """)


def test_a_method_that_a_loop_rebinds_still_changes_its_receiver():
    check(f"""{NEED}
        box, action = Box(), lambda: None
        for _ in range(len(sys.version)):
            action = box.bump
        action()
        need(box.n, 1)
    """)


def test_a_write_through_the_namespace_of_one_of_two_objects():
    check(f"""{NEED}
        box = Box() if sys.argv else Box()
        box.n = 0
        vars(box).update(n=2)
        need(box.n, 2)
    """)


def test_a_handler_that_works_on_one_way_in():
    check("""
        import sys
        items = [1]
        try:
            if sys.argv:
                raise KeyError
            items.clear()
            raise KeyError
        except KeyError:
            items.pop()
    """)


def test_code_that_is_given_an_object_can_call_its_methods():
    check("""
        import logging, weakref
        records, parts = [], []
        class Keeping(logging.Handler):
            def emit(self, record):
                records.append(record)
        class Writer:
            def write(self, text):
                parts.append(text)
        logger = logging.getLogger("keeping")
        logger.handlers = []
        logger.addHandler(Keeping())
        logger.error("a")
        print("a", file=Writer())
        records[0], parts[0]
        writer, weak = Writer(), weakref.WeakValueDictionary()
        weak[1] = writer
        weak[1].added = 1
        writer.added
    """)


def test_a_fallback_of_none_is_not_blamed_for_the_real_functions_raise():
    silent("""
        import sys
        def stop():
            raise RuntimeError
        action = stop if sys.argv else None
        action()
    """)


def test_a_number_leaves_multiplication_to_a_tuples_subclass():
    same_as_cpython("""
        class Vector(tuple):
            def __rmul__(self, factor):
                return [factor * part for part in self]
        class Plain(tuple):
            pass
        result = 0.5 * Vector((1, 2)), 2 * Vector((1, 2)), 2 * Plain((1,))
    """)


def test_an_enumeration_made_of_a_modules_constants():
    silent("""
        from enum import IntEnum
        IntEnum._convert_("Codes", __name__, str.isupper)
    """)
