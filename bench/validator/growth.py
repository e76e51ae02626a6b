"""Makes large Part 21 models from real ones.

Every record is copied under new names, except those of a shared set. A shared record stays single,
and each of its lists takes in the copies of its elements, so one context, assembly or shell grows.
"""

import re

STRING = r"'(?:[^']|'')*'"
RECORD = re.compile(rf"#(\d+)\s*=\s*((?:[^;']+|{STRING})*);")
TOKEN = re.compile(rf"({STRING})|#(\d+)")
LIST_OF_NAMES = re.compile(rf"{STRING}|(?<=[(,])\s*\((\s*#\d+\s*(?:,\s*#\d+\s*)*)\)")
GLOBAL_ID = re.compile(r"^(IFC\w+\s*\(\s*'[0-3][\w$]{17})[\w$]{4}'")
ID_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$"


def names_in(text):
    return [int(name) for _, name in TOKEN.findall(text) if name]


class Model:
    def __init__(self, path):
        text = path.read_text(encoding="latin-1")
        start = re.search(r"^\s*DATA\s*;", text, re.M).end()
        data = re.sub(rf"({STRING})|/\*.*?\*/", lambda found: found[1] or "", text[start:], flags=re.S)
        self.header = text[:start]
        self.records = {int(name): body for name, body in RECORD.findall(data)}

    def matching(self, pattern):
        return [name for name, body in self.records.items() if re.search(pattern, re.sub(STRING, "", body))]

    def below(self, names, through_lists=True):
        """The records and all that they refer to."""
        found, todo = set(), list(names)
        while todo:
            name = todo.pop()
            if name in self.records and name not in found:
                found.add(name)
                body = self.records[name]
                todo += names_in(body if through_lists else LIST_OF_NAMES.sub("", body))
        return found

    def users(self, names, pattern):
        return [user for user in self.matching(pattern) if set(names_in(self.records[user])) & set(names)]


def copies(model):
    return set()


def context(model):
    return model.below(model.matching(r"REPRESENTATION_?CONTEXT|^APPLICATION_PROTOCOL|^IFC(PROJECT|OWNERHISTORY)\b"))


def assembly(model):
    """The root product with its shape, or the storeys."""
    parts = {names_in(model.records[use])[1] for use in model.matching(r"^NEXT_ASSEMBLY_USAGE_OCCURRENCE\b")}
    roots = set(model.matching(r"^PRODUCT_DEFINITION(_WITH_ASSOCIATED_DOCUMENTS)?\b")) - parts
    shapes = model.users(model.users(roots, r"^PRODUCT_DEFINITION_SHAPE\b"), r"^SHAPE_DEFINITION_REPRESENTATION\b")
    tops = shapes + model.matching(r"^IFCRELCONTAINEDINSPATIALSTRUCTURE\b")
    return context(model) | model.below(tops, through_lists=False)


def shell(model):
    shells = model.matching(r"^(IFC)?(CLOSED|OPEN)_?SHELL\b")
    if not shells:
        raise LookupError("the model has no shell")
    largest = max(shells, key=lambda name: len(model.records[name]))
    return set(model.records) - model.below(names_in(model.records[largest]))


WAYS = {way.__name__: way for way in (copies, context, assembly, shell)}


def grow(model, way, size, path):
    """Writes a model of at least `size` bytes."""
    shared = WAYS[way](model)
    copied = {name: body for name, body in model.records.items() if name not in shared}
    numbers = {name: i for i, name in enumerate(copied)}
    first = max(model.records) + 1
    fields = []

    def field(found):
        if found[1] or int(found[2]) not in numbers:
            return found[0]
        fields.append(numbers[int(found[2])])
        return "#%d"

    lines = (f"#{name}=" + GLOBAL_ID.sub("\\1\0'", body) + ";\n" for name, body in copied.items())
    template = TOKEN.sub(field, "".join(lines).replace("%", "%%"))
    starts, written = [], 0
    while written < size:
        starts.append(first + len(starts) * len(numbers))
        written += len(template) + (len(str(starts[-1])) - 2) * len(fields)

    def widen(found):
        if found[1] is None:
            return found[0]
        names = names_in(found[1])
        more = [start + numbers[name] for start in starts[1:] for name in names if name in numbers]
        return "(" + ",".join(f"#{name}" for name in names + more) + ")"

    def to_first_copy(found):
        return f"#{first + numbers[int(found[2])]}" if found[2] and int(found[2]) in numbers else found[0]

    with path.open("w", encoding="latin-1") as out:
        out.write(model.header + "\n")
        for name in sorted(shared):
            out.write(f"#{name}={TOKEN.sub(to_first_copy, LIST_OF_NAMES.sub(widen, model.records[name]))};\n")
        for copy, start in enumerate(starts):
            mark = "".join(ID_DIGITS[copy >> shift & 63] for shift in (18, 12, 6, 0))
            out.write(template.replace("\0", mark) % tuple(start + number for number in fields))
        out.write("ENDSEC;\nEND-ISO-10303-21;\n")
