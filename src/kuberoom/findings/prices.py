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


class RequestsNotPriced(Fact, frozen=True):
    code = "no-price"

    workloads: tuple[str, ...]
    has_nodes: bool

    def words(self) -> Words:
        count = plural(len(self.workloads), "workload")
        if self.has_nodes:
            return Words(
                some(self.workloads),
                f"No node with a price can take the pods of {count}, so the sum leaves them out.",
                "Add their nodes' types to the price list, or set the rates under [prices].",
            )
        return Words(
            some(self.workloads),
            f"There is no node or rate to price {count} by, so the sum leaves them out.",
            "Name a cluster, or set core_hour, gib_hour and for GPUs gpu_hour under [prices].",
        )
