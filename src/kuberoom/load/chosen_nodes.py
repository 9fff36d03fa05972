"""The nodes that `--drain` and `--lose` name."""

import difflib
from collections.abc import Sequence

from kuberoom.errors import InputError
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.model.cluster import Node


def chosen_nodes(nodes: Sequence[Node], given: Sequence[str], flag: str) -> tuple[str, ...]:
    """Each is a node's name, several with commas, or else a label selector."""
    known, chosen = {node.name for node in nodes}, set[str]()
    for text in given if nodes else ():
        if not text.strip():
            raise InputError(f"{flag}: it is empty; give a node's name or a label selector")
        names = {name.strip().removeprefix("node/") for name in text.split(",")}
        if not names <= known:
            selector, strangers = parse_selector(text), sorted(names - known)
            names = {node.name for node in nodes if matches(selector, node.labels)}
            if not names:
                nearest = difflib.get_close_matches(strangers[0], known, n=1)
                hint = f"; did you mean {nearest[0]}?" if nearest else ""
                raise InputError(f"{flag}: no node has the name or the labels {text}{hint}")
        chosen |= names
    return tuple(node.name for node in nodes if node.name in chosen)
