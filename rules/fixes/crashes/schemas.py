"""Reading an attribute's declaration in a schema from the text of a file."""

import re

from rules.go.terms import Term

_KEY = re.compile(r'\[(?:\w+\.)?("\w+"|[A-Za-z]\w{3,})\]')  # a string, or a constant; short names are loop indexes
_SETTING = re.compile(rb"^\s*(\w+):\s+(?:\w+\.)?(.*?),?$", re.MULTILINE)


def key_of(steps: Term) -> str | None:
    """The last attribute named in a term, as the source spells it."""
    return next((match[1] for step in reversed(steps) if (match := _KEY.fullmatch(step))), None)


def declarations(source: bytes, key: str) -> list[dict[str, str]]:
    """The settings of each declaration of an attribute: `{"Type": "TypeList", "Optional": "true"}`."""
    found = []
    for entry in re.finditer(rb"%s: +(.*)" % re.escape(key.encode()), source):
        margin = source[source.rfind(b"\n", 0, entry.start()) + 1 : entry.start()]
        if entry[1].endswith(b"{"):
            end = source.find(b"\n%s}" % (b"\t" * margin.count(b"\t")), entry.end())
            own = source[entry.end() : end].partition(b"Schema: ")[0]  # nested attributes have their own
            settings = {
                name.decode(): value.decode(errors="replace") for name, value in reversed(_SETTING.findall(own))
            }
            found += [settings] if "Type" in settings else []
        elif b"schema" in entry[1].partition(b"(")[0].lower():
            found.append({})
    return found
