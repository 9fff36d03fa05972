"""The small, jq-like expressions with which a rule reads a resource.

A path is `.spec.replicas`, `.metadata.labels["a.b/c"]`, `$item.count` or `$related.spec`.
`a // b` is the first that is set, `a + b` joins text, and `==`, `!=` and `not` make conditions.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from kuberoom.errors import InputError

Scope = Mapping[str, Any]
"""The resource under "", and the values of `$item`, `$related` and `$computed` under those names.

A value may be a function, which is called only if an expression needs it.
"""

_START = re.compile(r"(?:not\s+)?(?:\.[A-Za-z_]|\$)")
_STEP = r'\.([A-Za-z_][\w-]*)|\["([^"]*)"\]'
_TOKEN = re.compile(
    rf"\s*(?:(?P<path>(?P<root>\$(?:item|related|computed)\b|(?=\.[A-Za-z_]))(?:{_STEP})*)"
    r'|(?P<literal>"[^"\\\x00-\x1f]*"|0|[1-9][0-9]{0,9}|true|false)|(?P<operator>//|==|!=|\+))\s*'
)


class _Path(NamedTuple):
    root: str
    steps: tuple[str, ...]


_Operand = _Path | str | int | bool
_Choice = list[list[_Operand]]
"""Alternatives, each of one operand or of several to join."""


class _Expression(NamedTuple):
    negated: bool
    left: _Choice
    comparison: str
    right: _Choice


def is_expression(value: object) -> bool:
    return isinstance(value, str) and _START.match(value) is not None


def evaluate(value: Any, scope: Scope) -> Any:
    """The value with each expression in it replaced. What is not set is None, or left out."""
    if is_expression(value):
        return _result(_parse(value), scope)
    if isinstance(value, dict):
        entries = ((key, evaluate(item, scope)) for key, item in value.items())
        return {key: item for key, item in entries if item is not None}
    if isinstance(value, list):
        return [found for item in value if (found := evaluate(item, scope)) is not None]
    return value


def holds(conditions: str | list[str], scope: Scope) -> bool:
    """Whether all are set and not false. An empty table, as in `userOperator: {}`, is set."""
    several = [conditions] if isinstance(conditions, str) else conditions
    return all(_is_set(_result(_parse(condition), scope)) for condition in several)


def is_stated(value: Any, scope: Scope) -> bool:
    """Whether the value is a constant or found in the resource, rather than a fallback."""
    if not is_expression(value):
        return True
    paths = (operand for joined in _parse(value).left for operand in joined)
    return any(_operand(path, scope) is not None for path in paths if isinstance(path, _Path))


def check_syntax(value: Any) -> None:
    if is_expression(value):
        _parse(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            check_syntax(item)


def _is_set(value: Any) -> bool:
    return value is not None and value is not False


def _result(expression: _Expression, scope: Scope) -> Any:
    value = _first(expression.left, scope)
    if expression.comparison:
        value = (value == _first(expression.right, scope)) == (expression.comparison == "==")
    return not _is_set(value) if expression.negated else value


def _first(choice: _Choice, scope: Scope) -> Any:
    for joined in choice:
        values = [_operand(operand, scope) for operand in joined]
        if all(value is not None for value in values):
            return values[0] if len(values) == 1 else "".join(map(str, values))
    return None


def _operand(operand: _Operand, scope: Scope) -> Any:
    if not isinstance(operand, _Path):
        return operand
    value = scope.get(operand.root)
    value = value() if callable(value) else value
    for step in operand.steps:
        value = value.get(step) if isinstance(value, dict) else None
    return value


@lru_cache(maxsize=1024)
def _parse(text: str) -> _Expression:
    bare = re.sub(r"^not\s+", "", text)
    sides: list[_Choice] = [[[]]]
    comparison = ""
    for operand, operator in _operands(bare, text):
        sides[-1][-1].append(operand)
        if operator == "//":
            sides[-1].append([])
        elif operator in {"==", "!="}:
            if comparison:
                raise _malformed(text)
            comparison = operator
            sides.append([[]])
    return _Expression(bare != text, sides[0], comparison, sides[-1])


def _operands(bare: str, text: str) -> Iterator[tuple[_Operand, str]]:
    """Each operand, with the operator after it."""
    tokens = list(_TOKEN.finditer(bare))
    pattern = "".join("o" if token["operator"] else "v" for token in tokens)
    if not re.fullmatch("v(ov)*", pattern) or "".join(token[0] for token in tokens) != bare:
        raise _malformed(text)
    operators = [token["operator"] for token in tokens[1::2]]
    for token, operator in zip(tokens[::2], [*operators, ""], strict=True):
        if token["literal"]:
            yield json.loads(token["literal"]), operator
        else:
            steps = tuple(name or quoted for name, quoted in re.findall(_STEP, token["path"]))
            yield _Path(token["root"].removeprefix("$"), steps), operator


def _malformed(text: str) -> InputError:
    return InputError(f"{text!r} is not an expression; write it like .spec.replicas // 1")
