"""Findings about prices."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some


class NoPrice(Fact, frozen=True):
    code = "no-price"

    nodes: tuple[str, ...]
    kinds: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            f"There is no price for {plural(len(self.nodes), 'node')} ({some(self.kinds)}), so "
            "today's cost is a lower bound.",
            "Add these types to the price list, or set the rates under [prices].",
        )
