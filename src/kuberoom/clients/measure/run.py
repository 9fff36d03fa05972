"""One measurement: the phases in order, a record that is always whole, and no pod left behind."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from kuberoom.analysis.reserve.load_pod import PodState
from kuberoom.analysis.reserve.record import MeasurementRecord
from kuberoom.analysis.reserve.samples import Phase, Sample
from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.clients import this_machine
from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.measure.load_pod import LoadPods, handling_stop_signals
from kuberoom.clients.measure.sampling import NodeLog, read_sample
from kuberoom.errors import KuberoomError
from kuberoom.formats.measurement import timestamp, write_record
from kuberoom.model.progress import Progress
from kuberoom.model.report import plural

PULL_SECONDS = 900
OUTAGE_SECONDS = 60
CPU_WINDOW_SECONDS = 10
_SAVE_SECONDS = 30


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says what was kept."""


@dataclass(frozen=True)
class Phases:
    """`load` is what the record says of the load: "none", "passive", an image or a manifest."""

    file: str
    platform: str
    load: str
    idle_seconds: float
    load_seconds: float
    interval: float
    node_type: NodeType | None = None
    pods_log_memory: bool = False


class Measurement:
    def __init__(
        self,
        connection: Connection,
        logs: Sequence[NodeLog],
        pods: LoadPods | None,
        plan: Phases,
        progress: Progress,
    ) -> None:
        self._connection, self._logs, self._pods = connection, logs, pods
        self._plan, self._progress = plan, progress
        self._started_at = timestamp(time.time())
        self._states: dict[str, list[PodState]] = {}
        self._failing_since: dict[str, float] = {}
        self._saved_at: float | None = None

    def run(self) -> MeasurementRecord:
        stop: BaseException | None = None
        # One handler for the whole run, so that a second Ctrl-C cannot cut the clean-up short.
        stopping = False

        def interrupt(number: int, frame: object) -> None:
            nonlocal stopping
            if not stopping:
                stopping = True
                raise KeyboardInterrupt

        with handling_stop_signals(interrupt):
            try:
                self._phases()
                stopping = True
            except BaseException as error:
                stopping, stop = True, error
            return self._wind_up(stop)

    def _wind_up(self, stop: BaseException | None) -> MeasurementRecord:
        record, problems = self._record(complete=stop is None), []
        count = sum(len(log.samples) for log in self._logs)
        kept = ""
        try:
            if count:
                write_record(self._plan.file, record)
                state = "" if record.complete else ", marked incomplete"
                kept = f"{self._plan.file} keeps {plural(count, 'sample')}{state}"
        except KuberoomError as error:
            problems.append(str(error))
        finally:
            try:
                if self._pods:
                    self._pods.remove()
            except KuberoomError as error:
                problems.append(str(error))
        if isinstance(stop, KuberoomError):
            problems.insert(0, str(stop))
        if problems:
            raise KuberoomError("\n".join(filter(None, dict.fromkeys([*problems, kept]))))
        if stop is not None:
            raise Interrupted(kept) if isinstance(stop, KeyboardInterrupt) else stop
        return record

    def _phases(self) -> None:
        if self._pods:
            self._pods.rehearse()
        passive = self._plan.load == "passive"
        label = "idle" if self._pods else "idle only, as no load was asked for"
        for _ in self._ticks(label, 0 if passive else self._plan.idle_seconds):
            self._poll("idle")
        if self._pods:
            self._pods.start()
            self._pull()
        for _ in self._ticks("load", self._plan.load_seconds if self._pods or passive else 0):
            self._refresh_states()
            if self._states and not self._any("running"):
                break
            self._poll("load")

    def _pull(self) -> None:
        for _ in self._ticks("image pull", PULL_SECONDS, open_ended=True):
            self._refresh_states()
            self._poll("pull")
            if self._states and not self._any("starting"):
                return
        reasons = {
            s.detail for states in self._states.values() for s in states if s.state == "starting"
        }
        raise KuberoomError(f"the load did not start in {PULL_SECONDS} s: {', '.join(reasons)}")

    def _ticks(self, label: str, seconds: float, *, open_ended: bool = False) -> Iterator[None]:
        """Yield at once and then at each interval, until the time is up."""
        start, due = time.monotonic(), 0.0
        while seconds and due <= seconds:
            while True:
                elapsed = time.monotonic() - start
                done = round(min(elapsed, seconds))
                self._progress(f"{label} (seconds)", done, None if open_ended else round(seconds))
                if elapsed >= due:
                    break
                time.sleep(min(1, due - elapsed))
            yield
            due = max(due + self._plan.interval, time.monotonic() - start)

    def _any(self, state: str) -> bool:
        return any(s.state == state for states in self._states.values() for s in states)

    def _refresh_states(self) -> None:
        if self._pods is None:
            return
        with self._riding_out("the load pods"):
            self._states = self._pods.states()
        for node, states in self._states.items():
            for state in states:
                if state.state == "failed":
                    raise KuberoomError(f"the load pod on {node} failed: {state.detail}")

    @contextlib.contextmanager
    def _riding_out(self, subject: str) -> Iterator[None]:
        """Skip a failed reading, unless the run has only begun or the outage has lasted."""
        try:
            yield
        except KuberoomError as error:
            since = self._failing_since.setdefault(subject, time.monotonic())
            if self._saved_at is None or time.monotonic() - since > OUTAGE_SECONDS:
                raise KuberoomError(f"cannot read {subject}: {error}") from None
        else:
            self._failing_since.pop(subject, None)

    def _poll(self, phase: Phase) -> None:
        fresh: dict[str, Sample] = {}

        def sample_of(node: str) -> Sample:
            if node not in fresh:
                fresh[node] = read_sample(self._connection, node, phase)
            return fresh[node]

        for log in self._logs:
            with self._riding_out(f"the statistics of {log.name}"):
                log.samples.append(self._in_its_phase(log, sample_of(log.name)))
                self._note_machine(log, sample_of)
        if self._saved_at is None or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            write_record(self._plan.file, self._record(complete=False))
            self._saved_at = time.monotonic()

    def _in_its_phase(self, log: NodeLog, sample: Sample) -> Sample:
        """CPU is an average over the seconds before a reading, which may still hold the pull."""
        if sample.phase != "load" or self._pods is None:
            return sample
        starts = [s.detail for s in self._states[log.name] if s.state == "running"]
        if not starts:
            return replace(sample, phase="idle")
        try:
            running = datetime.fromisoformat(sample.time) - datetime.fromisoformat(max(starts))
        except (ValueError, TypeError):
            return sample
        settled = running.total_seconds() >= CPU_WINDOW_SECONDS
        return sample if settled else replace(sample, phase="pull")

    def _note_machine(self, log: NodeLog, sample_of: Callable[[str], Sample]) -> None:
        phase, machine = log.samples[-1].phase, None
        if phase == "load" and self._pods and self._plan.pods_log_memory:
            machine = self._pods.machine_memory(log.name)
        # While the load starts, the kubelet's last reading lags behind the machine's.
        elif phase != "pull" and this_machine.shares_kernel(log.kubelet):
            machine = this_machine.local_memory()
        if machine is not None:
            with contextlib.suppress(KuberoomError):
                log.note_machine(machine, sample_of)

    def _record(self, *, complete: bool) -> MeasurementRecord:
        return MeasurementRecord(
            platform=self._plan.platform,
            complete=complete and not self._failing_since,
            started_at=self._started_at,
            load=self._plan.load,
            nodes=tuple(log.record(self._plan.node_type) for log in self._logs),
        )
