"""A stand-in for every kubelet: bound pods become ready, and terminating pods go away."""

import heapq
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from tests.differential.client import address

READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
# The nodes on which nothing starts or stops. No two cases share a node's name.
SILENT_NODES = set()


@dataclass
class Activity:
    """One namespace: how long its pods take to start and stop, their stages, the last change.

    `evicted` has each pod that the scheduler preempted, by uid.
    """

    delays: tuple = (0, 0)
    stages: dict = field(default_factory=dict)
    evicted: dict = field(default_factory=dict)
    changed: float = 0

    def has(self, *stages):
        return not set(stages).isdisjoint(list(self.stages.values()))


class Kubelet:
    def __init__(self, api):
        self._api = api
        self._due, self._order, self._lock = [], count(), threading.Lock()
        self.namespaces = defaultdict(Activity)
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._watch, self._act)
        ]
        for thread in self._threads:
            thread.start()

    def check(self):
        """Without a kubelet, everything would look stuck."""
        if not all(thread.is_alive() for thread in self._threads):
            raise RuntimeError("the stand-in kubelet has stopped")

    def _watch(self):
        for change, pod in self._api.watch("Pod"):
            meta = pod["metadata"]
            # A resident with no owner is given its status by hand, but may be preempted.
            if "ownerReferences" not in meta and "deletionTimestamp" not in meta:
                continue
            activity = self.namespaces[meta["namespace"]]
            if victim := as_victim(pod):
                activity.evicted.setdefault(meta["uid"], victim)
            stage = None if change == "DELETED" else stage_of(pod)
            if stage == activity.stages.get(meta["uid"]):
                continue
            activity.changed = time.monotonic()
            activity.stages[meta["uid"]] = stage
            if stage in {"starting", "stopping"}:
                when = activity.changed + activity.delays[stage == "stopping"]
                with self._lock:
                    heapq.heappush(self._due, (when, next(self._order), stage, pod))

    def _act(self):
        while True:
            with self._lock:
                is_due = self._due and self._due[0][0] <= time.monotonic()
                task = heapq.heappop(self._due) if is_due else None
            if task:
                self._advance(*task[2:])
            else:
                time.sleep(0.03)

    def _advance(self, stage, pod):
        same = {"uid": pod["metadata"]["uid"]}  # a StatefulSet uses its pods' names again
        if stage == "starting":
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            body = {"metadata": same, "status": READY | {"startTime": now}}
            self._api.call("PATCH", address(pod) + "/status", body, ignore=[404, 409, 422])
        else:
            body = {"gracePeriodSeconds": 0, "preconditions": same}
            self._api.call("DELETE", address(pod), body, ignore=[404, 409])


def as_victim(pod):
    """The scheduler marks a pod before it deletes it."""
    meta, conditions = pod["metadata"], pod["status"].get("conditions", [])
    if all(condition.get("reason") != "PreemptionByScheduler" for condition in conditions):
        return None
    owners = (f"{owner['kind']}/{owner['name']}" for owner in meta.get("ownerReferences", []))
    return {
        "pod": f"{meta['namespace']}/{meta['name']}",
        "node": pod["spec"].get("nodeName"),
        "priority": pod["spec"]["priority"],
        "controller": next(owners, None),
    }


def stage_of(pod):
    if pod["spec"].get("nodeName") in SILENT_NODES:
        return "lost"
    if "deletionTimestamp" in pod["metadata"]:
        return "stopping"
    if "nodeName" not in pod["spec"]:
        return "waiting"
    return "starting" if pod["status"]["phase"] == "Pending" else "settled"
