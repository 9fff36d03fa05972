"""The `topology` report for people, and its configuration for k3d, kind and the kubelet."""

import shlex

from kuberoom.analysis.vm.report import TopologyReport
from kuberoom.formats.kubelet.forms import FORMS, form_text
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.kubelet.config import Values, merge_patch
from kuberoom.kube.kubelet.flags import as_flags
from kuberoom.model.report import plural
from kuberoom.model.resources import Amounts
from kuberoom.quantity import MAIN, MI, describe, describe_amount
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Code, Column, Figure, Page, Table


def configurations(report: TopologyReport, capped: Values, uncapped: Values) -> dict[str, str]:
    """Each form's text, from the kubelet settings of a capped k3d node and of an uncapped one."""
    whole, odd = divmod(report.k3d_memory_limit, MI)
    limit = str(report.k3d_memory_limit) if odd else f"{whole}m"
    counts = {"servers": 1, "agents": report.nodes - 1}
    limits = {role: limit for role, count in counts.items() if count}
    runtime = {f"{role}Memory": size for role, size in limits.items()}
    nodes = "server:*;agent:*" if counts["agents"] else "server:*"
    flags = [
        *(f"--{role} {counts[role]} --{role}-memory {size}" for role, size in limits.items()),
        *(
            f"--k3s-arg {shlex.quote(f'--kubelet-arg={name}={value}@{nodes}')}"
            for name, value in as_flags(capped).items()
        ),
    ]
    k3d = merge_patch(FORMS["k3d"].blank, {**counts, "options": {"runtime": runtime}})
    roles = [{"role": "control-plane"}, *({"role": "worker"} for _ in range(counts["agents"]))]
    return {
        "k3d": dump_yaml(FORMS["k3d"].write(k3d, capped) if capped else k3d),
        "k3d-flags": " \\\n  ".join(flags) + "\n",
        "kind": dump_yaml(FORMS["kind"].write({**FORMS["kind"].blank, "nodes": roles}, uncapped)),
        "drop-in": form_text("drop-in", uncapped),
    }


def topology_page(report: TopologyReport) -> Page:
    record = {
        "nodes": report.nodes,
        "nodeMemoryCap": report.node_memory_cap,
        "cpuHonest": report.cpu_honest,
        "viable": report.viable,
        "k3dMemoryLimit": report.k3d_memory_limit,
        **flattened("vm", report.vm),
        **flattened("allocatable", report.capped.allocatable),
    }
    blocks: list[Block] = [_table(report)]
    if report.configurations:
        blocks += [
            Code(
                "k3d cluster create " + report.configurations["k3d-flags"],
                "sh",
                "A new k3d cluster, with its memory capped (--emit k3d for a file):",
            ),
            Code(
                report.configurations["drop-in"],
                "yaml",
                "Or this kubelet drop-in on each uncapped node (--emit kind for kind):",
            ),
        ]
    return Page(_headline(report), blocks, [record])


def _headline(report: TopologyReport) -> str:
    if not report.viable:
        return f"The VM is too small for one node: it needs {describe(report.smallest_vm)}."
    cap = describe_amount("memory", report.node_memory_cap, exact=True)
    each = " each" if report.nodes > 1 else ""
    return f"The VM hosts {plural(report.nodes, 'node')} of {cap}{each}."


def _table(report: TopologyReport) -> Table:
    def row(label: str, amounts: Amounts) -> list[Cell]:
        names = ("cpu", "memory")
        return [label, *(Figure(n, amounts[n]) if n in amounts else "" for n in names)]

    rows = [
        row("the VM", report.vm),
        row("VM reserve", {"memory": report.vm_reserve}),
        row("node minimum", report.node_minimum),
    ]
    if report.viable:
        on = f", on {report.platform}" if report.platform else ""
        rows += [
            row("cap per node", {"memory": report.node_memory_cap}),
            row("k3d limit that reports it", {"memory": report.k3d_memory_limit}),
            row(f"allocatable per node{on}", report.capped.allocatable),
        ]
    figures = (Column(name, right=True, exact=True) for name in MAIN)
    return Table([Column(""), *figures], rows)
