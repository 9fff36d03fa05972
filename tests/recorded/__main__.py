"""Record everything again. Needs root, `make tools` and cgroup v1."""

from tempfile import TemporaryDirectory

from tests.recorded import DUMPS, MANIFEST_TOTALS, NODE_TOTALS
from tests.recorded.record import KUBELET, manifest_totals, record_cluster, write_totals
from tests.support.kubelab import running_lab

with TemporaryDirectory() as folder, running_lab(folder) as lab:
    write_totals(MANIFEST_TOTALS, manifest_totals(lab))
with TemporaryDirectory() as folder, running_lab(folder, nodes=2, kubelet_config=KUBELET) as lab:
    write_totals(NODE_TOTALS, record_cluster(lab, DUMPS))
