"""A real Prometheus on loopback, backfilled with promtool, and a real VictoriaMetrics."""

import contextlib
import json
import re
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np

from tests.support.programs import require

HOUR, DAY = 3600, 86400
CPU = "container_cpu_usage_seconds_total"
MEMORY = "container_memory_working_set_bytes"
PERIODS = "container_cpu_cfs_periods_total"
THROTTLED = "container_cpu_cfs_throttled_periods_total"


class History:
    """Series to backfill, ending now. A value is a number, or a function of the samples' ages.

    `since` and `until` are ages too: seconds before the end.
    """

    def __init__(self, days=7, interval=300):
        self.end = int(time.time()) - 1
        self.length, self.interval = int(days * DAY), interval
        self._series = []

    def gauge(self, metric, labels, value, *, since=None, until=0, interval=None):
        ages = self._ages(since, until, interval)
        self._series.append((metric, labels, ages, _values(value, ages)))

    def counter(self, metric, labels, rate, *, since=None, until=0, interval=None):
        ages = self._ages(since, until, interval)
        totals = np.cumsum(_values(rate, ages)) * (interval or self.interval)
        self._series.append((metric, labels, ages, totals))

    def container(self, namespace, pod, cpu, memory, *, name="app", throttled=None, **more):
        """cAdvisor's series for one run of a container: cores, bytes and a share of periods."""
        span = {key: more.pop(key) for key in ("since", "until", "interval") if key in more}
        labels = {"namespace": namespace, "pod": pod, "container": name, "job": "kubelet"}
        labels |= {"id": f"/kubepods/{pod}/{name}", **more}
        if cpu is not None:
            self.counter(CPU, labels, cpu, **span)
        if memory is not None:
            self.gauge(MEMORY, labels, memory, **span)
        if throttled is not None:
            self.counter(PERIODS, labels, 10, **span)
            self.counter(THROTTLED, labels, 10 * throttled, **span)

    @property
    def samples(self):
        return sum(len(ages) for _, _, ages, _ in self._series)

    def _ages(self, since, until, interval):
        return np.arange(until, (since or self.length) + 1, interval or self.interval)[::-1]

    def backfill(self, folder, block_hours=1458):
        """Write blocks into `folder`. Their length is 2 hours times a power of 3, as in Prometheus.

        promtool parses its whole input once for each block, so it is given one block at a time.
        """
        folder, length = Path(folder), block_hours * HOUR
        folder.mkdir(parents=True, exist_ok=True)
        text = folder / "openmetrics.txt"
        command = ["tsdb", "create-blocks-from", f"--max-block-duration={block_hours}h", "-q"]
        oldest = self.end - max(int(ages[0]) for _, _, ages, _ in self._series)
        for start in range(oldest // length * length, self.end + 1, length):
            with text.open("w") as stream:
                stream.writelines(self._lines(start, start + length))
            arguments = [*command, "openmetrics", text, folder / "tsdb"]
            subprocess.run([require("promtool"), *arguments], check=True)
        text.unlink()
        return folder

    def as_json_lines(self):
        """In the form that VictoriaMetrics imports."""
        for metric, labels, ages, values in self._series:
            series = {
                "metric": {"__name__": metric, **labels},
                "values": values.round(4).tolist(),
                "timestamps": (1000 * (self.end - ages)).tolist(),
            }
            yield json.dumps(series) + "\n"

    def _lines(self, start, end):
        for metric, labels, ages, values in self._series:
            pairs = ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
            times = self.end - ages
            chosen = (start <= times) & (times < end)
            samples = zip(values[chosen].round(4).tolist(), times[chosen].tolist(), strict=True)
            yield "".join([f"{metric}{{{pairs}}} {value} {at}\n" for value, at in samples])
        yield "# EOF\n"


def _values(value, ages):
    return np.broadcast_to(value(ages) if callable(value) else value, ages.shape).astype(float)


@contextlib.contextmanager
def running_prometheus(folder, *flags, prefix=""):
    """Serve the blocks that `History.backfill` wrote, and yield the URL."""
    folder = Path(folder)
    (folder / "prometheus.yml").write_text("{}")
    log = folder / "prometheus.log"
    command = [
        require("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=tsdb",
        "--storage.tsdb.retention.time=10y",
        # Equal bounds turn compaction off.
        "--storage.tsdb.min-block-duration=2h",
        "--storage.tsdb.max-block-duration=2h",
        "--web.listen-address=127.0.0.1:0",
        f"--web.route-prefix={prefix or '/'}",
        *flags,
    ]
    with log.open("w") as stream, subprocess.Popen(command, cwd=folder, stderr=stream) as server:
        try:
            yield _await_url(server, log, prefix)
        finally:
            server.kill()


@contextlib.contextmanager
def running_victoria_metrics(history, folder, *flags, prefix=""):
    """Serve the history, and yield the URL."""
    # It does not tell which port it was given, so a free one is found first.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    url, log = f"http://{address}", Path(folder) / "victoria-metrics.log"
    command = [
        require("victoria-metrics"),
        f"-httpListenAddr={address}",
        "-storageDataPath=victoria-metrics",
        "-retentionPeriod=1y",
        *flags,
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, body=None):
        with contextlib.suppress(urllib.error.URLError), direct.open(url + path, body) as reply:
            return reply.read()
        return b""

    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def is_searchable():
        ask("/internal/force_flush")
        stored = re.findall(rb'^vm_rows\{type="storage/\w+"\} (\d+)', ask("/metrics"), re.M)
        return sum(map(int, stored)) >= history.samples

    with log.open("w") as stream, subprocess.Popen(command, cwd=folder, stderr=stream) as server:
        try:
            wait_until(lambda: "starting http server" in log.read_text() and ask("/health"))
            ask("/api/v1/import", "".join(history.as_json_lines()).encode())
            wait_until(is_searchable)
            yield url + prefix
        finally:
            server.kill()


def _await_url(server, log, prefix):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        if match := re.search(r'Listening on" .*?address=(127\.0\.0\.1:\d+)', log.read_text()):
            url = f"http://{match[1]}{prefix}"
            with contextlib.suppress(urllib.error.URLError), direct.open(f"{url}/-/ready"):
                return url
        time.sleep(0.05)
    raise AssertionError(f"Prometheus did not start:\n{log.read_text()}")
