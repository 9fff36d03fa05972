"""Create the pods in a file, eight at a time, in the default namespace of the lab."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kuberoom.clients.kubernetes import connect
from kuberoom.load.inputs import Cluster


def main(kubeconfig, pods):
    path = "/api/v1/namespaces/default/pods"
    with connect(Cluster(kubeconfig=kubeconfig)) as connection, ThreadPoolExecutor(8) as pool:
        bodies = Path(pods).read_bytes().splitlines()
        for _ in pool.map(lambda body: connection.request("POST", path, body=body), bodies):
            pass


if __name__ == "__main__":
    main(*sys.argv[1:])
