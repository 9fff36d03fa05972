"""Setting values in YAML or JSON text, leaving every other character as it is."""

import copy
import difflib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

Location = tuple[str | int, ...]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ALIAS = re.compile(r"\s*:\s*(\*[^\s,\]}]+)")
_COLON = re.compile(r"\s*:")
_LINE_END = re.compile(r"[^\r\n]*")
_PLAIN = re.compile(r"-*\w[\w./=,<%-]*")
_STARTS_QUOTED = re.compile(r'[\s\[{]*"')
_LITERAL = re.compile(r"\|[^\n]*\n(?:\s*\n)?( *)")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def with_values(value: Any, changes: Mapping[Location, object]) -> Any:
    """A copy with the changes made. Parts that aliases share become separate."""
    if () in changes:
        return changes[()]
    result = copy.copy(value) if value is not None else {}
    for step in dict.fromkeys(location[0] for location in changes):
        inner = {location[1:]: new for location, new in changes.items() if location[0] == step}
        child = result.get(step) if isinstance(result, dict) else result[step]
        result[step] = with_values(child, inner)
    return result


def _dump(value: Any) -> str:
    return yaml.safe_dump(json.loads(json.dumps(value)), sort_keys=False)


def spliced(
    text: str, documents: Mapping[int, tuple[Any, Any]], dump: Callable[[Any], str] = _dump
) -> str:
    """`documents` maps a document's first line to its old and new value. `dump` writes additions.

    A changed anchor changes its aliases too, so the caller must read the result back.
    """
    splicer = _Splicer(text, dump)
    splices: list[_Splice] = []
    for root in yaml.compose_all(text, _LOADER):
        if (values := documents.get(root.start_mark.line + 1)) is not None:
            splices += splicer.changes(root, *values)
    pieces: list[str] = []
    position = 0
    for splice in sorted(dict.fromkeys(splices), key=lambda splice: splice[:2]):
        pieces += text[position : splice.start], splice.text
        position = splice.end
    return "".join([*pieces, text[position:]])


class _Splicer:
    def __init__(self, text: str, dump: Callable[[Any], str]) -> None:
        self._text, self._dump = text, dump
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def changes(self, node: Any, old: Any, new: Any) -> Iterator[_Splice]:
        if old == new:
            return
        if isinstance(node, yaml.SequenceNode):
            yield from self._items(node, old, new)
            return
        written = {key.value: (key, value) for key, value in node.value}
        for name, (key, value) in written.items():
            if name in new and new[name] != old[name]:
                yield from self._entry(node, key, value, old[name], new[name])
        # What a merge key supplies is written out in full, since a stated key hides it.
        added = {k: v for k, v in new.items() if k not in written and v != old.get(k)}
        if added:
            yield self._addition(node, added)

    def _items(self, node: Any, old: list[Any], new: list[Any]) -> Iterator[_Splice]:
        """An item that stays keeps its line, and so its comment."""
        if len(old) == len(new):
            for parts in zip(node.value, old, new, strict=True):
                yield from self._item(node, *parts)
            return
        if node.flow_style:
            quote = _STARTS_QUOTED.match(self._text, node.start_mark.index) is not None
            yield _Splice(node.start_mark.index, node.end_mark.index, _flow(new, quote=quote))
            return
        matcher = difflib.SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)])
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            items, wanted = node.value[start:end], new[new_start:new_end]
            for parts in zip(items, old[start:end], wanted, strict=False):
                yield from self._item(node, *parts)
            for item in items[len(wanted) :]:
                before = self._text.rindex(self._newline, 0, item.start_mark.index)
                yield _Splice(before, self._line_end(self._end(item)), "")
            if added := wanted[len(items) :]:
                lines = self._block(added, node.start_mark.column)
                yield self._below(self._end(node.value[end - 1]), lines)

    def _item(self, parent: Any, node: Any, old: Any, new: Any) -> Iterator[_Splice]:
        if not isinstance(node, yaml.ScalarNode):
            yield from self.changes(node, old, new)
        elif old != new:
            yield self._scalar(parent, node.start_mark.index, self._end(node), new, quote=False)

    def _entry(self, parent: Any, key: Any, value: Any, old: Any, new: Any) -> Iterator[_Splice]:
        start, end = value.start_mark.index, value.end_mark.index
        if alias := _ALIAS.match(self._text, key.end_mark.index):
            start, end = alias.span(1)
        elif isinstance(value, yaml.CollectionNode) and value.value:
            yield from self.changes(value, old, new)
            return
        if isinstance(new, dict | list) and not parent.flow_style:
            colon = _COLON.match(self._text, key.end_mark.index)
            assert colon is not None
            end = max(end, colon.end())
            yield _Splice(colon.end(), end, "")
            yield self._below(end, self._block(new, key.start_mark.column + 2))
        elif isinstance(new, dict | list):
            yield _Splice(start, end, _flow(new, quote=key.style == '"'))
        else:
            end = self._end(value) if getattr(value, "style", "") in {"|", ">"} else end
            yield self._scalar(parent, start, end, new, quote=key.style == '"')

    def _scalar(self, parent: Any, start: int, end: int, new: object, *, quote: bool) -> _Splice:
        """Any anchor, and the kind of quotes, stay."""
        anchor = re.compile(r"(?:&\S+\s+)?").match(self._text, start, end)
        start = anchor.end() if anchor else start
        mark = self._text[start] if start < end and self._text[start] in "'\"" else ""
        if isinstance(new, str) and "\n" in new:
            text = self._literal(start, end, new)
        elif mark or (not (quote or parent.flow_style) and _needs_no_quotes(new)):
            text = f"{mark}{new}{mark}"
        else:
            text = _flow(new, quote=quote)
        return _Splice(start, end, text if start < end else f" {text}")

    def _literal(self, start: int, end: int, new: str) -> str:
        """Several lines, indented as those of the literal block that they replace."""
        if not (block := _LITERAL.match(self._text, start, end)):
            return json.dumps(new)
        lines = (block[1] + line if line else "" for line in new.splitlines())
        return self._newline.join(["|", *lines])

    def _addition(self, node: Any, added: dict[str, Any]) -> _Splice:
        first, column = node.value[0][0], node.value[0][0].start_mark.column
        start = first.start_mark.index
        if node.flow_style:
            alone = first.start_mark.line > node.start_mark.line
            gap = self._newline + self._text[start - column : start] if alone else " "
            entries = _flow(added, quote=first.style == '"')[1:-1]
            return _Splice(start, start, f"{entries},{gap}")
        lines = self._block(added, column)
        for key, value in reversed(node.value):
            if self._is_one_line(key, value):
                return self._below(key.end_mark.index, lines)
        indent = self._newline + " " * column
        return _Splice(start, start, self._newline.join(lines).lstrip() + indent)

    def _is_one_line(self, key: Any, value: Any) -> bool:
        aliased = _ALIAS.match(self._text, key.end_mark.index) is not None
        return aliased or value.end_mark.line == key.start_mark.line

    def _end(self, node: Any) -> int:
        """Where the node's last value ends: before the comments and blank lines that follow it."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return len(self._text[: node.end_mark.index].rstrip())

    def _line_end(self, position: int) -> int:
        rest = _LINE_END.match(self._text, position)
        assert rest is not None
        return rest.end()

    def _below(self, position: int, lines: list[str]) -> _Splice:
        end = self._line_end(position)
        return _Splice(end, end, "".join(self._newline + line for line in lines))

    def _block(self, value: Any, column: int) -> list[str]:
        return [" " * column + line for line in self._dump(value).splitlines()]


def _flow(value: Any, *, quote: bool) -> str:
    if isinstance(value, dict) and not quote:
        return "{" + ", ".join(f"{k}: {_flow(v, quote=False)}" for k, v in value.items()) + "}"
    if isinstance(value, list) and not quote:
        return "[" + ", ".join(_flow(item, quote=False) for item in value) + "]"
    plain = not quote and _needs_no_quotes(value) and "," not in value
    return value if plain else json.dumps(value)


def _needs_no_quotes(value: object) -> bool:
    """Unquoted, "1" would be a number, which the kubelet does not take for a quantity."""
    return (
        isinstance(value, str) and bool(_PLAIN.fullmatch(value)) and yaml.safe_load(value) == value
    )
