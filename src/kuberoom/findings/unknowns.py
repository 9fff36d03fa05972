"""What placing cannot see or does not model, and what it takes for granted."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some
from kuberoom.model.workload import WorkloadKey


class NotModelled(Fact, frozen=True):
    code = "not-modelled"
    workload: WorkloadKey
    feature: str

    def words(self) -> Words:
        remedy = "Judge the other workloads without it, and try this one on a cluster."
        return Words(
            str(self.workload), f"kuberoom cannot tell where it goes: {self.feature}.", remedy
        )


class NamespaceLabelsUnknown(Fact, frozen=True):
    code = "not-modelled"
    workload: WorkloadKey

    def words(self) -> Words:
        message = "Its pod affinity selects namespaces by label, and none is in the input."
        remedy = "Add namespaces to the dump, or grant the right to list them."
        return Words(str(self.workload), message, remedy)


class KnativeCeilingUnknown(Fact, frozen=True):
    code = "not-modelled"
    workload: WorkloadKey

    def words(self) -> Words:
        message = "Knative scales it out, and its ceiling is not in the input."
        remedy = "Give its Knative Service, with a max-scale annotation, as SOURCE."
        return Words(str(self.workload), message, remedy)


class VolumeUnknown(Fact, frozen=True):
    code = "unknown-volume"
    workload: WorkloadKey
    claims: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The volume behind {some(self.claims)} is not in the input, and may tie it to some "
            "nodes.",
            "Add persistentvolumeclaims and persistentvolumes to the dump.",
        )


class StrategiesUnknown(Fact, frozen=True):
    code = "unknown-strategy"

    def words(self) -> Words:
        message = "Describe text does not say which pods have a controller, or how it upgrades."
        remedy = "Add pods, deployments, statefulsets and daemonsets to the dump."
        return Words("cluster", message, remedy)


class StorageUnknown(Fact, frozen=True):
    code = "unknown-storage"
    users: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            "nodes",
            f"The nodes' ephemeral-storage is not given, and is requested by {some(self.users)}.",
            "Add it to --node, as in ephemeral-storage=50Gi.",
        )


class ControllersNotListed(Fact, frozen=True):
    code = "events-not-listed"

    def words(self) -> Words:
        message = "The input lacks its pods' controllers, so it may lack autoscalers and jobs too."
        remedy = "Add deployments, statefulsets, jobs, cronjobs and hpa to the dump."
        return Words("cluster", message, remedy)


class DependsOnSharedMachine(Fact, frozen=True):
    code = "depends-on-shared-machine"
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            "It fits only if each of these nodes really has what it reports, but they share a "
            "machine.",
            "Give the machine's real size with --vm.",
        )


class SecondInstall(Fact, frozen=True):
    code = "second-install"
    severity = "info"
    workload: WorkloadKey
    twins: tuple[WorkloadKey, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"It is counted as a new install, in addition to {some(map(str, self.twins))}.",
            "To judge an upgrade, give the -n and --release that it was installed with.",
        )


class AssumedOverlap(Fact, frozen=True):
    code = "assumed-overlap"
    severity = "info"
    cron_jobs: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            "CronJobs",
            f"No duration is known for {some(self.cron_jobs)}, so one run of each is assumed to "
            "overlap all other jobs.",
            "Set [jobs.durations] in kuberoom.toml, or use a cluster with finished Jobs.",
        )


class AssumedUtc(Fact, frozen=True):
    code = "assumed-utc"
    severity = "info"

    def words(self) -> Words:
        message = "CronJobs without a timeZone are assumed to run on UTC."
        return Words("CronJobs", message, "Set spec.timeZone.")


class SchedulesAssumedToCoincide(Fact, frozen=True):
    code = "assumed-overlap"
    severity = "info"

    def words(self) -> Words:
        message = "The schedules combine in too many ways, so some are assumed to coincide."
        return Words("CronJobs", message, "Judge one namespace at a time for the exact overlap.")
