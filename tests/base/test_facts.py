"""A fact is worked out once, unless that fails."""

import pytest

from willraise.base.facts import Fact, Facts


def test_a_fact_that_is_none_is_kept_too():
    facts, kind, asked = Facts(), Fact(), []
    for about in "aba":
        facts.keep(kind, lambda about=about: asked.append(about), about)
    assert asked == ["a", "b"]


def test_the_stand_in_for_a_circular_fact_does_not_outlast_a_failure():
    facts, kind = Facts(), Fact()
    with pytest.raises(ZeroDivisionError):
        facts.keep(kind, lambda: 1 / facts.keep(kind, int), meanwhile=0)
    assert facts.keep(kind, lambda: 1 + facts.keep(kind, int), meanwhile=2) == 3
