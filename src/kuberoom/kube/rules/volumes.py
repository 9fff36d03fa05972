"""How a claim gets its volume, as the volume controller and the scheduler decide it."""

import random
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.kube.rules.rollout import pace
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.cluster import HOSTNAME
from kuberoom.model.constraints import Requirement
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.storage import (
    Binding,
    Claim,
    Driver,
    Storage,
    StorageClass,
    Unbindable,
    Volume,
)
from kuberoom.model.workload import Workload

# Each label, and the one that stands in for it on a node that lacks it.
ZONE_LABELS = {
    "topology.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}


def ordinal_claims(workload: Workload, ordinal: int) -> tuple[str, ...]:
    """The names of the claims of one of a StatefulSet's pods."""
    name = (workload.alias or workload.key).name
    return tuple(f"{template}-{name}-{ordinal}" for template in workload.claim_templates)


def holds_claims_while_rolling(workload: Workload) -> bool:
    """Whether some old pod keeps running until a new one is ready."""
    rolls = workload.behaviour == "deployment" and workload.strategy.type == "RollingUpdate"
    return rolls and pace(workload, workload.replicas).unavailable < workload.replicas


def is_local(volume: Volume) -> bool:
    """Whether its node affinity names one node."""
    terms = volume.affinity or ()
    return len(terms) == 1 and any(map(_names_one_node, terms[0].labels + terms[0].fields))


def _names_one_node(rule: Requirement) -> bool:
    by_host = rule.key == "metadata.name" or rule.key.endswith(("/hostname", "/node", "/nodename"))
    return by_host and rule.operator == "In" and len(rule.values) == 1


class Binder:
    """Finds each claim's volume. One that it hands out is no longer free for the next claim."""

    def __init__(self, storage: Storage, coverage: InputCoverage) -> None:
        self._storage, self._coverage = storage, coverage
        self._reserved = {v.claim: v for v in storage.volumes.values() if v.claim}
        named = {claim.volume for claim in storage.claims.values()}
        self._free: dict[str, list[Volume]] = defaultdict(list)
        # The claims that could as well have got a volume in another place.
        self.tied_claims: list[str] = []
        volumes = sorted(storage.volumes.values(), key=lambda volume: volume.name)
        if storage.draw:
            random.Random(storage.draw).shuffle(volumes)
        for volume in sorted(volumes, key=lambda volume: volume.size):
            if volume.is_available and not volume.claim and volume.name not in named:
                self._free[volume.storage_class].append(volume)

    def named(self, namespace: str, name: str, *, in_use: bool = False) -> Binding:
        """A claim that a pod names. One that is `in_use` is bound, whatever the input lacks."""
        claim = self._storage.claims.get((namespace, name))
        volume = self._reserved.get((namespace, name))
        if claim and claim.volume:
            volume = self._storage.volumes.get(claim.volume)
        elif volume and not (volume.is_available or in_use):
            volume = None
        if volume and (claim or in_use):
            return self._bound(name, claim or Claim(), volume)
        if in_use or (claim and claim.volume):
            return Binding(name, claim or Claim())
        if claim:
            return self.take(name, claim) or self.unbound(name, claim)
        if self._coverage.of("persistentvolumeclaims", namespace) == "listed":
            return Binding(name, problem="no-claim")
        return Binding(name)

    def reserved(self, namespace: str, name: str, claim: Claim) -> Binding | None:
        """A new claim's binding, if a volume's `claimRef` waits for it."""
        volume = self._reserved.get((namespace, name))
        return self._bound(name, claim, volume) if volume and volume.is_available else None

    def take(self, name: str, claim: Claim, wanted: int = 1) -> Binding | None:
        """Bind one of `wanted` such claims now, unless where its pod goes decides the volume.

        The controller binds an Immediate claim to the smallest volume, wherever that is.
        """
        found = self._storage.classes.get(self._storage.class_name(claim))
        fitting = list(self._fitting(claim))
        if not fitting or self._class_is_unknown(claim):
            return None
        if found and found.waits:
            alike = len({(volume.affinity, volume.zones) for volume in fitting}) == 1
            all_go = len(fitting) <= wanted and not all(map(is_local, fitting))
            if found.provisions or not (alike or all_go):
                return None
        elif len({(v.affinity, v.zones) for v in fitting if v.size == fitting[0].size}) > 1:
            self.tied_claims.append(name)
        self._free[fitting[0].storage_class].remove(fitting[0])
        return self._bound(name, claim, fitting[0])

    def unbound(self, name: str, claim: Claim) -> Binding:
        """The ways that are open to a claim that has no volume yet."""
        class_name = self._storage.class_name(claim)
        binding = Binding(name, claim, class_name)
        if self._class_is_unknown(claim):
            return replace(binding, unchecked=("storageclasses",))
        found, fitting = self._storage.classes.get(class_name), tuple(self._fitting(claim))
        binding = replace(binding, candidates=fitting)
        if found and found.provisions:
            return self._provisioned(binding, found)
        if fitting:
            keys = {r.key for v in fitting for term in v.affinity or () for r in term.labels}
            binding = replace(binding, topology_keys=tuple(sorted(keys)))
            return self._served_by(binding, fitting[0].driver)
        problem: Unbindable = "no-volume"
        hidden = self._coverage.of("persistentvolumes") == "refused"
        if not found and claim.storage_class != "" and not hidden:
            problem = "no-class" if class_name else "no-default-class"
        elif not self._lists_volumes():
            return replace(binding, unchecked=("persistentvolumes",))
        return replace(binding, problem=problem)

    def _class_is_unknown(self, claim: Claim) -> bool:
        name = self._storage.class_name(claim)
        stated = claim.storage_class == "" or name in self._storage.classes
        return not (stated or self._coverage.of("storageclasses") == "listed")

    def _lists_volumes(self) -> bool:
        coverage, kind = self._coverage, "persistentvolumes"
        return coverage.of(kind) == "listed" and coverage.keeps(kind, "spec.capacity")

    def _fitting(self, claim: Claim) -> Iterator[Volume]:
        for volume in self._free.get(self._storage.class_name(claim), ()):
            if (
                volume.size >= claim.size
                and volume.modes >= claim.modes
                and volume.is_block == claim.is_block
                and matches(claim.selector or (), volume.labels)
            ):
                yield volume

    def _bound(self, name: str, claim: Claim, volume: Volume) -> Binding:
        return self._served_by(Binding(name, claim, volume.storage_class, volume), volume.driver)

    def _served_by(self, binding: Binding, driver: str | None) -> Binding:
        if not driver:
            return replace(binding, attaches=None if driver is None else False)
        found = self._storage.drivers.get(driver)
        is_hidden = found is None and self._coverage.of("csidrivers") == "refused"
        unlisted = self._coverage.of("csinodes") != "listed"
        return replace(
            binding,
            driver=driver,
            attaches=None if is_hidden else (found or Driver()).attaches,
            unchecked=binding.unchecked + ("csinodes",) * unlisted,
        )

    def _provisioned(self, binding: Binding, found: StorageClass) -> Binding:
        storage = self._storage
        allowed = sorted({r.key for term in found.topologies or () for r in term.labels})
        keys = storage.topology_keys.get(found.driver, tuple(allowed))
        keys = (HOSTNAME,) if found.is_local else keys
        binding = replace(binding, made_by=found, topology_keys=keys)
        driver = storage.drivers.get(found.driver)
        if found.waits and driver and driver.reports_capacity:
            if self._coverage.of("csistoragecapacities") == "listed":
                own = (c for c in storage.capacities if c.storage_class == found.name)
                enough = (c.nodes for c in own if c.largest >= binding.claim.size)
                binding = replace(binding, capacities=tuple(n for n in enough if n is not None))
            else:
                binding = replace(binding, unchecked=("csistoragecapacities",))
        elif found.driver and not driver and self._coverage.of("csidrivers") != "listed":
            binding = replace(binding, unchecked=("csidrivers",))
        return self._served_by(binding, found.driver)
