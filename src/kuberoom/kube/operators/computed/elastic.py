"""Elastic Cloud on Kubernetes."""

import re

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain
from kuberoom.kube.operators.computed.reading import table, tables, written_containers

_ZONE = "topology.kubernetes.io/zone"


def elasticsearch(body: Plain, _: Catalog) -> Plain:
    """Each node set, with the `nodes` and `spread` of zoneAwareness.

    Once one set is zone-aware, the others need a node with a zone too.
    """
    sets = tables(table(body, "spec"), "nodeSets")
    aware = [table(one, "zoneAwareness") for one in sets if one.get("zoneAwareness") is not None]
    if not aware:
        return {"nodeSets": sets or None}
    name = table(body, "metadata").get("name")
    return {"nodeSets": [one | _zone_rules(one, str(name), aware[0]) for one in sets]}


def _zone_rules(node_set: Plain, cluster: str, of_cluster: Plain) -> Plain:
    own = table(node_set, "zoneAwareness")
    is_aware = node_set.get("zoneAwareness") is not None
    key = (own if is_aware else of_cluster).get("topologyKey") or _ZONE
    rule = (
        {"operator": "In", "values": own["zones"]} if own.get("zones") else {"operator": "Exists"}
    )
    labels = {
        "elasticsearch.k8s.elastic.co/statefulset-name": f"{cluster}-es-{node_set.get('name')}"
    }
    spread = {
        "maxSkew": 1,
        "topologyKey": key,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": labels},
    }
    stated = tables(table(node_set, "podTemplate.spec"), "topologySpreadConstraints")
    spreads = is_aware and all(constraint.get("topologyKey") != key for constraint in stated)
    return {"nodes": {"key": key, **rule}, "spread": [spread] * spreads}


def kibana(_: Plain, catalog: Catalog) -> Plain:
    """The default rose in ECK 3.4, which is assumed unless SOURCE has an older operator."""
    images = " ".join(str(container.get("image")) for container in written_containers(catalog))
    versions = re.findall(r"eck-operator[\w-]*:([0-9]{1,4})\.([0-9]{1,4})", images)
    is_old = any((int(major), int(minor)) < (3, 4) for major, minor in versions)
    return {"memory": "1Gi" if is_old else "2Gi"}
