"""Changes that might mend a command, best first. None of them has been checked yet."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from willraise.base.findings import Edit, Fix, Kind
from willraise.fixes.guesses import differs_in_case, likeness, nearest_names
from willraise.launch import json_text
from willraise.launch.edits import continue_line, insert_words, remove_words, replace_text
from willraise.launch.mistakes import SuspectOption, WordMistake
from willraise.launch.options import Option, Part

MAX_ALTERNATIVES = 4

_NUMBER = re.compile(r"(?<![\w.])-?\d{1,15}(?:\.\d{1,15})?(?![\w.]*\w)")
_QUOTED = re.compile(r"""(['"`])([\w.+/-]{1,60})\1""")
_LIST = re.compile(r"(?<![\w.-])[\w.-]+(?:, ?[\w.-]+){3,}")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_TRUE, _FALSE = ("true", "1", "yes", "on"), ("false", "0", "no", "off")


@dataclass(frozen=True, slots=True)
class Change:
    """Edits with a title. An edit is None if it can't be written, which rules the change out."""

    title: str
    edits: Sequence[Edit | None]
    preferred: bool = True
    safe: bool = False
    close: bool = False
    """Whether it only mends a slip of the keyboard, which beats any general advice."""

    def as_fix(self) -> Fix | None:
        edits = tuple(edit for edit in self.edits if edit is not None)
        if not edits or len(edits) < len(self.edits):
            return None
        return Fix(self.title, edits, self.preferred, self.safe)


def guess_changes(mistake: WordMistake) -> Iterator[Change]:
    """What the words, the parser and the message suggest."""
    if stray := mistake.command.stray_blanks:
        yield Change("Remove the blanks after the backslash", [Edit(stray.span, "")], safe=True)
    yield Change("Add the missing backslash", [continue_line(mistake.command)], close=True)
    if escaped := list(_needless_backslashes(mistake)):
        yield Change("Remove the backslashes, which no shell reads here", escaped, close=True)
    first, *others = mistake.suspects or (None,)
    if first is None or mistake.kind is Kind.MISSING_ARGUMENT:
        yield from _missing(mistake)
    if first is None:
        return
    if mistake.kind is Kind.UNKNOWN_ARGUMENT and first.key is None:
        yield from _unknown_word(mistake, first)
    elif first.is_name and first.key is not None:
        yield from _unknown_key(mistake, first)
    elif not first.is_name:
        yield from _other_values(mistake, first)
    yield from _named_flags(mistake, first)
    for suspect in (first, *others[:2]):
        if suspect is not None and (suspect.option.flag or mistake.kind is Kind.UNKNOWN_ARGUMENT):
            # A variable that nothing expands still says that the option is wanted.
            yield replace(removal(suspect), preferred=not suspect.part.text.startswith("$"))


def replacement(part: Part, text: str) -> Edit | None:
    return replace_text(part.word, part.start, part.end, text)


def renaming(option: Option, flag: str) -> Edit | None:
    """A key of a configuration file has no dashes in front."""
    if option.flag is None:
        return None
    return replacement(option.flag, flag if option.name.startswith("-") else flag.lstrip("-"))


def removal(suspect: SuspectOption) -> Change:
    option = suspect.option
    if suspect.key is not None and "." not in option.name:
        value = next(value for value in option.values if value.word is suspect.part.word)
        rest = json_text.without_key(value.text, suspect.key)
        if rest != "{}":
            return Change(f'Remove "{suspect.key}"', [replacement(value, rest) if rest else None])
    return Change(f"Remove {option.name or suspect.part.text}", remove_words(option.words) or ())


def addition(mistake: WordMistake, texts: Sequence[str]) -> Edit | None:
    """Adds words at the end of the command."""
    edits = (insert_words(option.words[-1], texts) for option in reversed(mistake.options))
    return next((edit for edit in edits if edit), None)


def spelled(value: object) -> str:
    """A value as a command's word."""
    return value if isinstance(value, str) else json.dumps(value)


def _needless_backslashes(mistake: WordMistake) -> Iterator[Edit]:
    """In folded YAML, a backslash that ends a line escapes the blank that the line break became."""
    for word in mistake.command.words:
        for origin in word.content.origins[:1] if word.text.startswith(" ") else ():
            text, start = origin.file.text, origin.start
            if text.startswith(("\\\n", "\\\r"), start):
                yield Edit(origin.file.span(start - (text[start - 1] == " "), start + 1), "")


def _missing(mistake: WordMistake) -> Iterator[Change]:
    flags = _FLAG.findall(mistake.message)
    for position, option in enumerate(mistake.options):
        if flags and option.flag is None and position == 0:
            before = mistake.command.words[-sum(len(o.words) for o in mistake.options) - 1]
            yield Change(f"Put {flags[0]} before it", [insert_words(before, flags[:1])])


def _unknown_word(mistake: WordMistake, suspect: SuspectOption) -> Iterator[Change]:
    option, word = suspect.option, suspect.part.word
    if re.match(r"--?[\w-]+\s+\S", word.text):
        flag, value = word.text.split(None, 1)
        yield Change(
            "Join the flag and its value with =", [replacement(Part.whole(word), f"{flag}={value}")]
        )
    elif re.match("[\u2010-\u2015]", word.text):
        flag = "--" + re.sub("^[-\u2010-\u2015]+", "", word.text)
        yield Change(f"Use {flag}", [replacement(Part.whole(word), flag)], safe=True)
    elif suspect.is_name:
        yield from _other_flags(mistake, option)
    else:
        yield from _surplus_value(mistake, suspect)


def _other_flags(mistake: WordMistake, option: Option) -> Iterator[Change]:
    name, dot, keys = option.name.partition(".")
    wanted = "--" + name.lstrip("-").replace("_", "-").lower()
    if wanted in mistake.names:
        yield Change(f"Use {wanted}", [renaming(option, wanted + dot + keys)], safe=True)
        return
    longer = sorted((flag for flag in mistake.names if flag.startswith(wanted)), key=len)
    close = nearest_names(wanted, mistake.names, 0.8)[:2]
    for flag in dict.fromkeys([*longer[:MAX_ALTERNATIVES], *close]):
        likely = flag in longer or likeness(wanted, flag) >= 0.87 or _is_one_slip(wanted, flag)
        yield Change(f"Use {flag}", [renaming(option, flag + dot + keys)], likely)


def _is_one_slip(wrong: str, name: str) -> bool:
    return len(wrong) == len(name) and sum(a != b for a, b in zip(wrong, name, strict=True)) <= 2


def _surplus_value(mistake: WordMistake, suspect: SuspectOption) -> Iterator[Change]:
    option, word = suspect.option, suspect.part.word
    if option.flag is None:
        for earlier in mistake.options[: mistake.options.index(option)]:
            if earlier.flag is None and "--model" in mistake.names:
                # A subcommand was copied from another program, which took the model after it.
                flag = replacement(Part.whole(earlier.words[0]), "--model")
                yield Change(f"Replace {earlier.words[0].text} with --model", [flag])
            if earlier.flag is None:
                yield Change(f"Remove {earlier.words[0].text}", remove_words(earlier.words) or ())
    elif word.text.lower() in _FALSE and len(option.values) == 1:
        negative = f"--no-{option.name.lstrip('-')}"
        if negative in mistake.names:
            edits = [renaming(option, negative), *(remove_words([word]) or [None])]
            yield Change(f"Use {negative}", edits)
    else:
        plain = word.text.lower() in _TRUE and len(option.values) == 1
        yield Change(f"Remove {word.text}", remove_words([word]) or (), safe=plain)


def _unknown_key(mistake: WordMistake, suspect: SuspectOption) -> Iterator[Change]:
    key = suspect.part.text
    named = [*mistake.names, *map(str, mistake.accepted), *_quoted(mistake.message)]
    names = [name for name in dict.fromkeys(named) if name != key and not name.startswith("-")]
    for name in nearest_names(key, names, 0.5)[:2]:
        yield Change(f'Use "{name}"', [replacement(suspect.part, name)])


def _other_values(mistake: WordMistake, suspect: SuspectOption) -> Iterator[Change]:
    part = suspect.part
    whole = next((value for value in suspect.option.values if value.word is part.word), part)
    if suspect.option.flag and "ignored explicit argument" in mistake.message:
        flag = suspect.option.name if whole.text.lower() in _TRUE else None
        yield Change(f"Use {flag}", [replacement(Part.whole(part.word), flag) if flag else None])
    for text in json_text.repairs(whole.text):
        yield Change("Write it as JSON", [_respelled(whole, text)])
    if json_text.looks_like_json(part.text) or json_text.syntax_error(whole.text):
        return
    for text, likely in _alternatives(mistake, part.text):
        same = text.lower() == part.text.lower() and not text[:1].isdigit()
        same = same and (text in mistake.accepted or text in _quoted(mistake.message))
        close = likely and text in mistake.accepted and likeness(part.text, text) >= 0.8
        close = close or text == _fraction(part.text)
        title = f'Use "{text}"'
        if _NUMBER.fullmatch(text):
            title = f"Set {suspect.key or suspect.option.name or 'it'} to {text}"
        yield Change(title, [replacement(part, text)], likely, same, close)


def _respelled(part: Part, text: str) -> Edit | None:
    """Quotes the whole word anew if its own quotes are what went wrong."""
    word, place = part.word, part.word.place
    quotings = {origin.quoting for origin in word.content.origins}
    if len(quotings) > 1 and place and word.value is not None and word.written() is None:
        fresh = insert_words(word, [word.text[: part.start] + text])
        return Edit(place.span, fresh.text.lstrip(", ")) if fresh else None
    return replacement(part, text)


def _alternatives(mistake: WordMistake, text: str) -> Iterator[tuple[str, bool]]:
    """Other values, each with whether it is close enough to be what was meant."""
    accepted = [spelled(value) for value in mistake.accepted if value is not None]
    named = [word for word in (accepted or _quoted(mistake.message)) if word != text]
    if _NUMBER.fullmatch(text):
        close = _numbers(mistake, text, accepted)
    else:
        close = [*_reformatted(text), *(w for w in named if len(w) > 2 and w in text.split("."))]
        close += nearest_names(text, named, 0.5)[:2]
        close = [*re.findall(r"\b[Uu]se (\w[\w.-]*\w)\.?$", mistake.message), *close]
        close = [word for word in close if word in accepted or not accepted]
        close = [*(w for w in _quoted(mistake.message) if differs_in_case(w, text)), *close]
        close += [text.lower()] if not named and text != text.lower() else []
    for word in dict.fromkeys(close):
        yield word, True
    for word in [word for word in accepted if word not in close][:MAX_ALTERNATIVES]:
        yield word, False


def _fraction(text: str) -> str | None:
    """What a percentage stands for."""
    is_percentage = re.fullmatch(r"[1-9]\d(?:\.\d{1,6})?%?", text)
    return f"{float(text.removesuffix('%')) / 100:g}" if is_percentage else None


def _reformatted(text: str) -> Iterator[str]:
    if re.fullmatch(r"\d{1,3}(?:\.\d{1,6})?%", text):
        yield f"{float(text[:-1]) / 100:g}"
    elif size := re.fullmatch(r"(\d{1,9}(?:\.\d{1,6})?)([kKmM])", text):
        yield size[1] + size[2].lower()
        yield str(int(float(size[1]) * 1024 ** (1 + (size[2] in "mM"))))
    elif re.fullmatch(r"\d{1,3}(?:,\d{3})+", text):
        yield text.replace(",", "")
    elif (bare := text.strip("'\" ,;\u201c\u201d\u2018\u2019")) not in (text, ""):
        yield bare


def _numbers(mistake: WordMistake, text: str, accepted: list[str]) -> list[str]:
    number = float(text)
    listed = [word for word in accepted if _NUMBER.fullmatch(word)]
    if not listed:
        bounds = [*map(spelled, mistake.bounds), *_NUMBER.findall(mistake.message)]
        listed = [bound for bound in bounds if _NUMBER.fullmatch(bound)]
    nearest = sorted(
        dict.fromkeys(listed), key=lambda word: (abs(float(word) - number), float(word) < number)
    )
    nearest = [word for word in nearest if float(word) != number][:3]
    if accepted:
        return nearest
    if "." in text and number.is_integer():
        nearest.insert(0, str(int(number)))
    if 1 < number <= 100 and any(float(word) == 1 for word in nearest):
        nearest.insert(0, f"{number / 100:g}")
    if number.is_integer() and 1 < number <= 64:
        nearest.append(str(1 << (int(number) - 1).bit_length() - 1))
    return nearest


def _named_flags(mistake: WordMistake, suspect: SuspectOption) -> Iterator[Change]:
    """Follows a message such as "use --a" or "requires --b"."""
    present = {option.name for option in mistake.options}
    flags = [flag for flag in _FLAG.findall(mistake.message) if flag not in present]
    option = suspect.option
    if not flags or option.flag is None or suspect.through or "could match" in mistake.message:
        return
    if re.search(r"\b[Uu]se --", mistake.message):
        more = [insert_words(option.words[-1], flags[1:])] if flags[1:] else []
        yield Change(f"Use {' '.join(flags)}", [renaming(option, flags[0]), *more])
    elif mistake.kind is not Kind.UNKNOWN_ARGUMENT:
        yield Change(f"Add {flags[0]}", [insert_words(option.words[-1], flags[:1])])


def _quoted(message: str) -> list[str]:
    """The words that a message quotes or lists."""
    listed = (word.strip() for match in _LIST.findall(message) for word in match.split(","))
    return [*(match[2] for match in _QUOTED.finditer(message)), *listed]
