"""Generates a library to install, and a script that hands it objects and then probes them.

The library changes what it is given, or doesn't, far down a chain of calls and by a random route.
Every identifier that may be renamed starts with `N_`.
"""

import random
from dataclasses import dataclass

BASICS = """\
import contextlib, functools
N_TABLE = {"base": 1}
N_KEPT = []
N_FLAG = None
def N_plain(function):
    return function
def N_wrapping(function):
    @functools.wraps(function)
    def inner(*args, **kwargs):
        return function(*args, **kwargs)
    return inner
def N_filing(function):
    N_TABLE[function.__name__[:0] + "filed"] = function
    return function
def N_extending(cls):
    cls.N_late = 1
    return cls
def N_spelling(cls):
    for word in ("N_late",):
        setattr(cls, word, 1)
    return cls
class N_Calling:
    def __init__(self, function):
        self.N_function = function
    def __call__(self, *args):
        return self.N_function(*args)
class N_Field:
    def __set_name__(self, owner, name):
        self.N_name = "_" + name
    def __get__(self, instance, owner):
        return self if instance is None else getattr(instance, self.N_name, 0)
    def __set__(self, instance, value):
        setattr(instance, self.N_name, value + 1)
class N_Lazy:
    def __get__(self, instance, owner):
        instance.N_extra = 1
        return 1
class N_Adding(type):
    def __new__(mcs, name, bases, namespace):
        namespace["N_late"] = 1
        return super().__new__(mcs, name, bases, namespace)
class N_Stamping(type):
    def __call__(cls, *args):
        made = super().__call__(*args)
        made.N_extra = 1
        return made
class N_Listing(type):
    def __init__(cls, name, bases, namespace):
        super().__init__(name, bases, namespace)
        N_TABLE["listed"] = cls
class N_Idle(type):
    pass
def N_check(value):
    if not value:
        raise ValueError(f"{value!r} is not allowed")
"""
_CLASS = """\
{decorator}class {name}({base}):
    {member}
    def __init__(self):
        self.N_count = 0
        self.N_items = []
        self.N_options = {{"a": 1}}
    def N_visit(self, function):
        return function(self)
"""
_CLASSES = ("N_First", "N_Second")
_CLASS_DECORATORS = ("", "", "", "@N_plain\n", "@N_extending\n", "@N_spelling\n")
_BASES = ("", "", *(f"metaclass=N_{kind}" for kind in ("Adding", "Stamping", "Listing", "Idle")))
_MEMBERS = ("pass", "pass", "N_count = N_Field()", "N_lazy = N_Lazy()", "N_extra = 0")
_DECORATORS = ("", "", "", "@N_plain\n", "@N_wrapping\n", "@N_Calling\n", "@N_filing\n")
_PASSING = (
    *("return NEXT(thing)", "other = thing; return NEXT(other)", "return NEXT(*[thing])"),
    *("return NEXT({'k': thing}['k'])", "return (lambda: NEXT(thing))()"),
    *("return [NEXT(each) for each in (thing,)][0]", "return thing.N_visit(NEXT)"),
    *("return functools.partial(NEXT, thing)()", "return list(map(NEXT, [thing]))[0]"),
    *("step = NEXT if flips.pop() else id; return step(thing)", "return flips.call(NEXT, thing)"),
    *("return globals()['NEXT'](thing)", "return next(NEXT(each) for each in [thing])"),
    "with contextlib.suppress(KeyError): return NEXT(thing)",
    "for _ in range(30): total = sum(range(3))\n    return NEXT(thing)",
)
_WRITING = (
    *("thing.N_extra = 1", "thing.N_count += 1", "thing.N_items.append(1)"),
    *("thing.N_options['b'] = 1", "setattr(thing, 'N_extra', 1)", "vars(thing)['N_extra'] = 1"),
    *("thing.__dict__.update(N_extra=1)", "type(thing).N_late = 1", "N_TABLE['late'] = 1"),
    *("table = N_TABLE; table.update(late=1)", "items = thing.N_items; items += [1]"),
    *("add = thing.N_items.append; add(1)", "N_KEPT.append(thing)", "global N_FLAG; N_FLAG = 1"),
    *("[each.N_items.append(1) for each in N_KEPT]", "getattr(thing, 'N_lazy', None)"),
    *("thing.N_options.setdefault('b', 1)", "flips.grow(thing.N_items)", "return thing.N_items"),
)
_READING = ("return len(thing.N_items)", "return thing.N_count", "return dict(thing.N_options)")
_PROBES = (
    *("$o.N_extra", "$o.N_late", "$o.N_items[0]", "$o.N_options['b']", "1 // $o.N_count"),
    *("kit.N_check($o.N_count)", "kit.N_check($o.N_items)", "kit.N_TABLE['late']"),
    *("kit.N_TABLE['filed']", "kit.N_TABLE['listed']", "kit.N_FLAG + 1", "kit.N_KEPT[0]"),
    *("$o.N_never", "kit.N_check(0)", "kit.N_absent", "held[0]"),
)
_STEPS = (
    *("kit.$f($o)", "kit.$f($o)", "kit.$f($o)", "kit.$f($o)", "$o.N_visit(kit.$f)", "$o = $o"),
    *("flips.grow(kit.$f($o) and [] or [])", "held = $o.N_items", "$o.N_items = held"),
    *("$o = kit.$c()", "$o.N_count = 0", "$o.N_items = []", "held.append(1)"),
)
_CHAINS = 4


@dataclass(frozen=True)
class Linked:
    library: str
    script: str
    """It has one statement on each line."""


def linked(seed):
    """A library called `kit`, and a script that uses it."""
    source = random.Random(seed)
    choose = source.choice
    parts = ["from outside import flips\n", BASICS]
    for name in _CLASSES:
        decorator, base, member = map(choose, (_CLASS_DECORATORS, _BASES, _MEMBERS))
        parts.append(_CLASS.format(decorator=decorator, name=name, base=base, member=member))
    for chain in range(_CHAINS):
        parts += _chain(source, f"N_chain{chain}")

    def fill(template):
        fillers = {
            "o": ("N_one", "N_two"),
            "c": _CLASSES,
            "f": [f"N_chain{chain}" for chain in range(_CHAINS)],
        }
        first, *rest = template.split("$")
        return first + "".join(choose(fillers[piece[0]]) + piece[1:] for piece in rest)

    lines = ["import kit", "from outside import flips", "held = []"]
    lines += [fill("N_one = kit.$c()"), fill("N_two = kit.$c()")]
    lines += [fill(choose(_STEPS)) for _ in range(source.randint(2, 6))]
    lines += [fill(probe) for probe in source.sample(_PROBES, 8)]
    return Linked("".join(parts), "\n".join(lines) + "\n")


def _chain(source, name):
    """Functions that pass a thing down, the last of which reads or writes it."""
    depth = source.choice((0, 1, 2, 4, 14))
    names = [name, *(f"{name}_{level}" for level in range(depth))]
    bodies = [source.choice(_PASSING).replace("NEXT", callee) for callee in names[1:]]
    bodies.append(source.choice(_WRITING if source.random() < 0.8 else _READING))
    return [
        f"{source.choice(_DECORATORS)}def {each}(thing):\n    {body}\n"
        for each, body in zip(names, bodies, strict=True)
    ]
