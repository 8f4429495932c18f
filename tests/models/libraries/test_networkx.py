"""NetworkX's generated wrappers, against NetworkX."""

from support.snippets import check, same_as_cpython


def test_a_dispatched_function_checks_its_arguments():
    check("""
        import networkx as nx
        nx.path_graph(3, backend="networkx")
        nx.topological_sort(nx.DiGraph())
        nx.is_connected(nx.DiGraph([(1, 2)]))  # warns: NetworkXNotImplemented
    """)


def test_argmap_converts_arguments_by_position_name_and_default():
    same_as_cpython("""
        from networkx.utils import argmap
        @argmap(abs, 0, "c")
        @argmap(lambda x, y: (y, x), ("a", "b"))
        def collect(a, b, c=-3):
            return a, b, c
        result = [collect(-1, -2), collect(b=-2, a=-1, c=-5)]
    """)
