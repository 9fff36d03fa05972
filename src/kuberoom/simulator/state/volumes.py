"""The volumes of each pod class, and what they take of a node.

A node's attachments, and the free volumes that it reaches, are counted like any other resource.
So the scheduler, preemption and the proofs need no rule of their own for them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from kuberoom.kube.rules.object_quota import claim_charge
from kuberoom.kube.rules.rollout import pace
from kuberoom.kube.rules.volumes import Binder, ordinal_claims
from kuberoom.model.cluster import Snapshot
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.storage import Binding, ClaimKey, Storage, Volume, VolumeSupply
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.quantity import ATTACHMENTS, FREE_VOLUMES
from kuberoom.simulator.state.pod_classes import PodClass

Stage = Literal["listed", "current", "next"]
"""Pods that the input lists, new ones like them, or those that an upgrade starts beside them."""


class Volumes:
    """`workloads` are all that the cluster will have, each with what it has of it now."""

    def __init__(
        self,
        storage: Storage,
        snapshot: Snapshot,
        workloads: Sequence[tuple[Workload, Workload | None]],
    ) -> None:
        self._storage, self._binder = storage, Binder(storage, snapshot.coverage)
        self._limits = {n.name: n.attach_limits for n in snapshot.nodes if n.attach_limits}
        self._limited = {driver for limits in self._limits.values() for driver in limits}
        self._nodes: dict[ClaimKey, list[str]] = defaultdict(list)
        for pod in snapshot.pods:
            for name in pod.claims if pod.claims and pod.holds_room else ():
                self._nodes[pod.namespace, name].append(pod.node)
        self._users = Counter[ClaimKey]()
        self._named: dict[ClaimKey, Binding] = {}
        self._new: set[Binding] = set()
        self._ordinals: dict[WorkloadKey, list[int]] = {}
        self._templates: dict[WorkloadKey, dict[str, Binding]] = {}
        self._ephemeral: dict[WorkloadKey, list[Binding]] = {}
        self._bind_all(workloads)
        self._free = self._free_volumes()
        self.tied_claims = self._binder.tied_claims

    def _bind_all(self, workloads: Sequence[tuple[Workload, Workload | None]]) -> None:
        """Free volumes are handed out first, so that the other claims see only those left."""
        stateful = [(new, old) for new, old in workloads if new.claim_templates]
        for workload, _ in stateful:
            self._ordinals[workload.key] = self._bind_ordinals(workload)
        for workload, _ in workloads:
            for name in workload.claims:
                many = workload.autoscaler or workload.behaviour == "daemonset"
                self._users[workload.key.namespace, name] += 2 if many else workload.replicas
                self._bind_named(workload, name, [w for w, _ in stateful])
            if workload.ephemeral_claims:
                claims = workload.ephemeral_claims.items()
                made = (self._binder.unbound(*pair) for pair in claims)
                # Such a volume goes with its pod, and so ties the next one to no node.
                self._ephemeral[workload.key] = [replace(b, topology_keys=()) for b in made]
        for workload, old in stateful:
            # Where its pods' claims are out of view, so is which of them are new.
            used = (
                (pod.namespace, name) for pod in (old.pods if old else ()) for name in pod.claims
            )
            in_view = all(key in self._storage.claims for key in used)
            self._templates[workload.key] = {
                name: self._binder.unbound(name, claim) if in_view else Binding(name, claim)
                for name, claim in workload.claim_templates.items()
            }
            self._new.update(self._templates[workload.key].values() if in_view else ())

    def _bind_named(self, workload: Workload, name: str, stateful: Iterable[Workload]) -> None:
        """Something else may make a claim that is missing: an operator, or a StatefulSet."""
        key = workload.key.namespace, name
        if self.binding(*key).problem == "no-claim" and (
            workload.derived
            or any(
                name in ordinal_claims(other, int(suffix))
                for other in stateful
                if other.key.namespace == key[0] and (suffix := name.rpartition("-")[2]).isdecimal()
            )
        ):
            self._named[key] = Binding(name)

    def _bind_ordinals(self, workload: Workload) -> list[int]:
        """The ordinals that have a claim or a volume of their own. The rest are all alike."""
        namespace, first = workload.key.namespace, workload.first_ordinal
        prefixes = (name.removesuffix("0") for name in ordinal_claims(workload, 0))
        known = {n for prefix in prefixes for n in self._numbered.get((namespace, prefix), ())}
        ordinals = {n for n in known if first <= n < first + workload.replicas}
        for ordinal in range(first, first + workload.replicas):
            if ordinal not in ordinals:
                if not self._bind_ordinal(workload, ordinal, workload.replicas - len(ordinals)):
                    break
                ordinals.add(ordinal)
        for ordinal in ordinals & known:
            self._bind_ordinal(workload, ordinal, 1)
        return sorted(ordinals, reverse=True)

    def _bind_ordinal(self, workload: Workload, ordinal: int, wanted: int) -> bool:
        """Give the pod's new claims the volumes that are sure to be theirs. Says if any was."""
        namespace, bound = workload.key.namespace, False
        names = ordinal_claims(workload, ordinal)
        for name, claim in zip(names, workload.claim_templates.values(), strict=True):
            key = namespace, name
            if key in self._storage.claims or key in self._nodes:
                self.binding(*key)
            else:
                binding = self._binder.reserved(*key, claim) or self._binder.take(
                    name, claim, wanted
                )
                if binding:
                    self._named[key], bound = binding, True
                    self._new.add(binding)
        return bound

    @cached_property
    def _numbered(self) -> dict[ClaimKey, list[int]]:
        """The claims whose names end in a number, by namespace and by what comes before it."""
        reserved = (v.claim for v in self._storage.volumes.values() if v.claim and v.is_available)
        found = defaultdict(list)
        for namespace, name in (*self._storage.claims, *reserved):
            start, _, number = name.rpartition("-")
            if number.isdecimal():
                found[namespace, f"{start}-"].append(int(number))
        return found

    def binding(self, namespace: str, name: str) -> Binding:
        key = namespace, name
        if key not in self._named:
            self._named[key] = self._binder.named(namespace, name, in_use=key in self._nodes)
        return self._named[key]

    def ordinals(self, workload: Workload) -> list[int]:
        """A StatefulSet's ordinals whose volumes set them apart from the rest, highest first."""
        return self._ordinals.get(workload.key, [])

    def _free_volumes(self) -> dict[str, tuple[Volume, ...]]:
        """One resource for each set of volumes that some claim must choose from."""
        own = (b for found in self._templates.values() for b in found.values())
        passing = (b for found in self._ephemeral.values() for b in found)
        free: dict[tuple[Volume, ...], str] = {}
        for binding in (*self._named.values(), *own, *passing):
            if binding.candidates and not binding.made_by and binding.candidates not in free:
                name = f"{FREE_VOLUMES}{binding.storage_class}"
                taken = name in free.values()
                free[binding.candidates] = f"{name} for {binding.name}" if taken else name
        return {name: volumes for volumes, name in free.items()}

    @cached_property
    def _attached(self) -> dict[tuple[str, str], dict[str, bool]]:
        """By node and driver, each volume there, and whether one pod is charged for it."""
        found: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)
        for attachment in self._storage.attachments if self._limited else ():
            found[attachment.node, attachment.driver][attachment.volume] = False
        for key, nodes in self._nodes.items() if self._limited else ():
            binding = self.binding(*key)
            if volume := binding.volume:
                for node in nodes:
                    found[node, binding.driver][volume.name] = not self._is_shared(key)
        return found

    def _is_shared(self, key: ClaimKey) -> bool:
        return max(self._users[key], len(self._nodes.get(key, ()))) > 1

    @property
    def resources(self) -> list[str]:
        in_use = self._nodes or self._named or self._templates or self._ephemeral
        return [*self._free, *(ATTACHMENTS + driver for driver in self._limited if in_use)]

    @property
    def supply(self) -> VolumeSupply:
        held = {place: list(found.values()).count(False) for place, found in self._attached.items()}
        return VolumeSupply(self._free, held)

    def mounted(self, pod_class: PodClass, stage: Stage) -> PodClass:
        """The class with its volumes, and with what they take of a node among its requests."""
        workload = pod_class.workload
        if not (pod_class.claims or workload.claim_templates or workload.ephemeral_claims):
            return pod_class
        surges = stage == "next" and pace(workload, workload.replicas).surge > 0
        passing = self._ephemeral.get(workload.key, [])
        own, shared = [] if stage == "listed" else list(passing), []
        for name, binding in self._bindings(pod_class, stage):
            if name and (surges or self._is_shared((pod_class.namespace, name))):
                shared.append(self._beside_full_nodes(binding))
            else:
                own.append(binding)
        new = [*passing, *filter(self._new.__contains__, own)]
        return replace(
            pod_class,
            requests=Resources.total([without_volumes(pod_class.requests), *map(self._taken, own)]),
            volumes=tuple(dict.fromkeys((*own, *shared, *passing))),
            new_claims=Resources.total(claim_charge(b.claim, self._storage) for b in new),
        )

    def _bindings(self, pod_class: PodClass, stage: Stage) -> Iterator[tuple[str, Binding]]:
        """Each with its claim's name, or with none where every pod of the class makes its own."""
        namespace, workload = pod_class.namespace, pod_class.workload
        templates = dict(self._templates.get(workload.key, {}))
        for name in pod_class.claims:
            key, number = (namespace, name), name.rpartition("-")[2]
            names = ordinal_claims(workload, int(number)) if number.isdecimal() else ()
            made_from = dict(zip(names, workload.claim_templates, strict=False))
            template = templates.pop(made_from.get(name, ""), None)
            is_known = key in self._named or key in self._storage.claims or key in self._nodes
            yield ("", template) if template and not is_known else (name, self.binding(*key))
        # A pod that runs has all the claims that it will ever have.
        yield from (("", template) for template in templates.values() if stage != "listed")

    def _taken(self, binding: Binding) -> Resources:
        taken = {ATTACHMENTS + binding.driver: 1} if binding.driver in self._limited else {}
        if binding.candidates and not binding.made_by:
            wanted = set(binding.candidates)
            taken |= {name: 1 for name, free in self._free.items() if wanted.issubset(free)}
        return Resources(taken) if taken else NOTHING

    def _beside_full_nodes(self, binding: Binding) -> Binding:
        """A volume that pods share takes one attachment on a node, however many are there."""
        if binding.driver not in self._limited:
            return binding
        full = []
        for node, limits in self._limits.items():
            there = self._attached.get((node, binding.driver), {})
            is_there = binding.volume is not None and binding.volume.name in there
            if binding.driver in limits and len(there) >= limits[binding.driver] and not is_there:
                full.append(node)
        return replace(binding, full_nodes=frozenset(full))


def without_volumes(requests: Resources) -> Resources:
    """A class's requests as its pods state them."""
    stated = [name for name in requests if not name.startswith((ATTACHMENTS, FREE_VOLUMES))]
    return requests if len(stated) == len(requests) else requests.only(*stated)
