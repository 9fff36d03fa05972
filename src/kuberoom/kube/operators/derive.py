"""The pods that operators make from custom resources, and the resources that we cannot count."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.workloads import UncountedPods
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.workloads import owner_chain, owner_map
from kuberoom.kube.operators.blueprint import Unknowable
from kuberoom.kube.operators.rules import Interpreter, Made, Resource
from kuberoom.kube.operators.settings import FootprintSettings, KindRule
from kuberoom.kube.operators.uncounted import sign_of_pods
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.cluster import UnknownReason
from kuberoom.model.constraints import Selector
from kuberoom.model.workload import Workload, WorkloadKey

DECLARED, BUILT_IN = "a rule in kuberoom.toml", "a built-in rule"


Names = tuple[str, ...]
"""Every way in which a pattern may name one resource."""


class _RuleSet:
    """One set of rules, and whose they are."""

    def __init__(self, settings: FootprintSettings, source: str) -> None:
        self.source = source
        self.ignores = _matcher(settings.ignore)
        self.covers = _matcher(pattern for rule in settings.kind for pattern in rule.patterns)
        # Rules that give up come last, so that they do not hide the parts that can be counted.
        self._rules = sorted(settings.kind, key=lambda rule: bool(rule.unknown))

    def rules_for(self, names: Names) -> list[KindRule]:
        return [rule for rule in self._rules if _matcher(rule.patterns)(names)]


def derive_workloads(
    catalog: Catalog,
    stated: Sequence[Workload],
    interpreter: Interpreter,
    declared: FootprintSettings,
    built_in: FootprintSettings,
) -> tuple[list[Made], list[UnknownReason]]:
    """`stated` are the workloads that the input spells out. In a dump, they are what was made."""
    made: list[Made] = []
    unknowns: list[UnknownReason] = []
    users_rules, our_rules = _RuleSet(declared, DECLARED), _RuleSet(built_in, BUILT_IN)
    owners = owner_map(catalog) if catalog.others else {}
    running = {link for w in stated if w.resident for link in owner_chain(w.alias or w.key, owners)}
    keys = {workload.key for workload in stated}
    names = {resource: _names(*resource) for resource in catalog.others}
    # The user's rules for a resource replace ours.
    rule_sets = {
        r: rule_set
        for rule_set in (our_rules, users_rules)
        for r in names
        if rule_set.covers(names[r])
    }
    ruled = {key for _, key in rule_sets}
    for (group, key), (origin, item) in catalog.others.items():
        # What an operator makes from a resource is counted, or missed, once: at that resource.
        if ruled.intersection(owner_chain(key, owners)[1:]) or users_rules.ignores(
            names[group, key]
        ):
            continue
        try:
            if rule_set := rule_sets.get((group, key)):
                resource = Resource(origin, key, item.metadata, item.body)
                for rule in rule_set.rules_for(names[group, key]):
                    parts = interpreter.apply(rule, resource, rule_set.source)
                    made += (p for p in parts if key not in running or p.workload.key in keys)
            elif not our_rules.ignores(names[group, key]) and (sign := sign_of_pods(item.body)):
                raise Unknowable(f"{sign}, and there is no rule for its kind")
        except Unknowable as cause:
            if key not in running:
                unknowns.append(UnknownReason(UncountedPods(key, group, str(cause)).finding()))
    return made, unknowns


def is_declared(declared: FootprintSettings, group: str, key: WorkloadKey) -> bool:
    """Whether the user's settings ignore this resource, or say which pods it makes."""
    rule_set, names = _RuleSet(declared, DECLARED), _names(group, key)
    return rule_set.ignores(names) or rule_set.covers(names)


def combined(
    stated: Sequence[Workload], made: Iterable[Made], installed: Sequence[Workload]
) -> list[Workload]:
    """Both sorts of workload, each pod once. `installed` are those of the target cluster."""
    workloads = {workload.key: workload for workload in stated}
    in_input, on_cluster = _by_namespace(stated), _by_namespace(installed)
    added: dict[WorkloadKey, Workload] = {}
    for workload, marks, stops in made:
        key = workload.key
        if stops in workloads:
            workloads[stops] = replace(workloads[stops], replicas=0, replicas_stated=True)
        if key in workloads:
            workloads[key] = _informed(workloads[key], workload)
        elif not any(w.pods for w in _marked(marks, in_input[key.namespace])):
            same = [w.key for w in _marked(marks, on_cluster[key.namespace])]
            taken = {other.alias for other in added.values()}
            alias = None if key in same else next((k for k in same if k not in taken), None)
            if key in added:
                raise InputError(
                    f"{workload.origin}: two rules or list items make {key}; "
                    "tell them apart by name, or in a rule by part"
                )
            added[key] = replace(workload, alias=alias)
    everything = [*workloads.values(), *added.values()]
    return sorted(everything, key=lambda w: (w.key.namespace, w.key.name, w.key.kind))


def _informed(running: Workload, derived: Workload) -> Workload:
    """What runs shows its true size and count, but not always how it scales or is upgraded."""
    if running.behaviour == "fixed":
        running = replace(running, behaviour=derived.behaviour, strategy=derived.strategy)
    return replace(running, autoscaler=derived.autoscaler)


def _marked(marks: Selector, workloads: Iterable[Workload]) -> list[Workload]:
    return [workload for workload in workloads if marks and matches(marks, workload.pod_labels)]


def _by_namespace(workloads: Iterable[Workload]) -> dict[str, list[Workload]]:
    residents = defaultdict(list)
    for workload in workloads:
        if workload.resident:
            residents[workload.key.namespace].append(workload)
    return residents


def _matcher(patterns: Iterable[str]) -> Callable[[Names], bool]:
    """Patterns have the form [GROUP/]KIND[[/NAMESPACE]/NAME], with wildcards."""
    expression = re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")
    return lambda names: any(map(expression.match, names))


def _names(group: str, key: WorkloadKey) -> Names:
    names = key.kind, f"{key.kind}/{key.name}", str(key)
    return (*names, *(f"{group}/{name}" for name in names))
