"""Plain HTTP calls to the lab's control plane, from inside the lab's network."""

import http.client
import json
import ssl
import threading
import time
from urllib.parse import urlsplit

PLURALS = {
    "RuntimeClass": "runtimeclasses",
    "PriorityClass": "priorityclasses",
    "StorageClass": "storageclasses",
    "CSIStorageCapacity": "csistoragecapacities",
}
GROUPS = dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps/v1") | {
    **dict.fromkeys(
        ("StorageClass", "CSINode", "CSIDriver", "CSIStorageCapacity"), "storage.k8s.io/v1"
    ),
    **dict.fromkeys(("Job", "CronJob"), "batch/v1"),
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "PodDisruptionBudget": "policy/v1",
    "RuntimeClass": "node.k8s.io/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
}
SCHEDULER_PORT = 10259


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


def path_of(kind, namespace=None, name=None):
    version = GROUPS.get(kind, "v1")
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    plural = PLURALS.get(kind, f"{kind.lower()}s")
    return "/".join(filter(None, [root, namespace and f"namespaces/{namespace}", plural, name]))


def address(item, kind=None):
    meta = item["metadata"]
    return path_of(kind or item["kind"], meta.get("namespace"), meta["name"])


class Client:
    """One connection for each thread that uses it."""

    def __init__(self, kubeconfig):
        config = json.loads(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._server = urlsplit(cluster["server"]).netloc
        self._tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the lab's CA states no key usage
        self._tls.load_cert_chain(user["client-certificate"], user["client-key"])
        self._local = threading.local()

    def call(self, method, path, body=None, *, ignore=()):
        """The parsed reply, or None after a status in `ignore`."""
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect(timeout=120)
        form = "merge-patch+json" if method == "PATCH" else "json"
        data = None if body is None else json.dumps(body)
        self._local.connection.request(method, path, data, {"Content-Type": f"application/{form}"})
        reply = self._local.connection.getresponse()
        answer = json.loads(reply.read())
        if reply.status in ignore:
            return None
        if reply.status >= 300:
            raise ApiError(reply.status, answer["message"])
        return answer

    def create(self, item, query=""):
        return self.call(
            "POST", path_of(item["kind"], item["metadata"].get("namespace")) + query, item
        )

    def apply(self, item):
        return self.call("PUT", address(item), item, ignore=[404]) or self.create(item)

    def list(self, kind, namespace=None, query=""):
        """Objects as `kubectl get -o json` prints them."""
        items = self.call("GET", path_of(kind, namespace) + query)["items"]
        for item in items:
            item["metadata"].pop("managedFields", None)
        return [{"apiVersion": GROUPS.get(kind, "v1"), "kind": kind, **item} for item in items]

    def add_namespace(self, name, labels=None):
        """With its service account, so that it accepts pods at once."""
        self.call("POST", path_of("Namespace"), {"metadata": {"name": name, "labels": labels}})
        account = {"metadata": {"name": "default"}}
        self.call("POST", path_of("ServiceAccount", name), account, ignore=[409])

    def watch(self, kind):
        """Yield each change as (type, object), for as long as the lab runs."""
        since = "&resourceVersion=0"  # the latest would time out while no such object exists
        while True:  # a busy server closes watches, and the next goes on from the last change
            connection = self._connect(timeout=None)
            connection.request("GET", f"{path_of(kind)}?watch=true&timeoutSeconds=86400{since}")
            reply = connection.getresponse()
            if reply.status != 200:
                time.sleep(1)
                continue
            for line in reply:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                since = f"&resourceVersion={event['object']['metadata']['resourceVersion']}"
                yield event["type"], event["object"]

    def scheduler_metrics(self):
        # The scheduler signs its own certificate, and listens only inside the lab.
        tls = ssl.create_default_context()
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection("127.0.0.1", SCHEDULER_PORT, context=tls)
        connection.request("GET", "/metrics/resources")
        return connection.getresponse().read().decode()

    def _connect(self, timeout):
        return http.client.HTTPSConnection(self._server, context=self._tls, timeout=timeout)
