"""Idioms from the source of large libraries, which once gave a wrong result."""

from support.snippets import same_as_cpython, silent


def test_an_exception_keeps_its_attributes():
    same_as_cpython("""
        class Refusal(Exception):
            def __init__(self, message, parameter):
                super().__init__(message)
                self.parameter = parameter
            def __str__(self):
                return f"{super().__str__()} ({self.parameter})"
        result = str(Refusal("too small", "size"))
    """)


def test_a_framework_calls_the_objects_that_it_is_given():
    silent("""
        import _csv
        class Layer(_csv.Dialect):
            def __init__(self):
                self.seen = None
            def forward(self, batch):
                self.seen = batch
        layer = Layer()
        _csv.reader([layer])
        layer.seen.shape
    """)
