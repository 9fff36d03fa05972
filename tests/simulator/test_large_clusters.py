"""What makes a large cluster quick, against the plain way of working out the same thing."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from kuberoom.kube.rules.selectors import matches
from kuberoom.model.constraints import Constraints, PodTerm, Requirement
from kuberoom.model.policies import Policies
from kuberoom.scenarios.targets import problem_after
from kuberoom.simulator.events import Cordon, FailNodes
from kuberoom.simulator.proof.bounds import bound_obstacles
from kuberoom.simulator.proof.relaxation import Problem, relax
from kuberoom.simulator.proof.solver import solve
from kuberoom.simulator.scheduler import scheduler
from kuberoom.simulator.scheduler.shortlist import Shortlists
from kuberoom.simulator.state.cluster import Eviction
from kuberoom.simulator.state.disruption import Budgets
from kuberoom.simulator.state.pod_classes import PodGroup
from kuberoom.simulator.state.selector_index import SelectorIndex
from tests.scenarios.scenes import away_from, running, spread
from tests.simulator.scenes import simulate
from tests.support.objects import HOSTNAME, ZONE, deployment, disruption_budget, node, pod_spec

TAINT = {"key": "batch", "effect": "NoSchedule"}


def random_workloads(chance, count):
    """By name: replicas, millicores and a kind of rule."""
    kinds = ["plain", "tolerant", "selector", "alone", "spread", "port", "avoids"]
    return {
        f"w{n}": (chance.randint(1, 9), chance.choice([100, 200, 500, 1500]), chance.choice(kinds))
        for n in range(count)
    }


def manifests(workloads):
    for name, (replicas, cpu, kind) in workloads.items():
        rule = {
            "tolerant": {"tolerations": [TAINT | {"operator": "Exists"}]},
            "selector": {"nodeSelector": {"disk": "ssd"}},
            "alone": {"affinity": away_from(name)},
            "avoids": {"affinity": away_from("w0")},
            "spread": {"topologySpreadConstraints": spread(name, ZONE)},
        }.get(kind, {})
        spec = pod_spec(f"{cpu}m", **rule)
        if kind == "port":
            spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
        yield deployment(name, spec, replicas=replicas)


def machines(count):
    """Of 4 CPUs. Every seventh is tainted, and every tenth has no SSD."""
    for n in range(count):
        labels = {ZONE: f"z{n % 3}", "disk": "ssd" if n % 10 else "hdd"}
        yield node(f"n{n:03}", labels=labels, taints=[] if n % 7 else [TAINT])


def placed(simulation, order):
    state = simulation.steady(order)
    members = simulation.setup.members
    return {m.workload.key.name: Counter(state.spots(m.current)) for m in members}


@pytest.mark.parametrize("seed", range(6))
def test_shortlists_break_no_rule_and_place_what_full_scoring_places(seed, monkeypatch):
    workloads = random_workloads(random.Random(seed), 110)
    objects = [*machines(180), *manifests(workloads)]
    dealt, deal = [], Shortlists.place

    def counted(self, group, rules):
        left = deal(self, group, rules)
        dealt.append(group.pods - left)
        return left

    monkeypatch.setattr(Shortlists, "place", counted)
    full = placed(simulate(*objects)[1], seed)
    assert not dealt, "so short a queue is scored in full"
    monkeypatch.setattr(scheduler, "_MANY_GROUPS", 50)
    quick = placed(simulate(*objects)[1], seed)

    wanted = {name: replicas for name, (replicas, _, _) in workloads.items()}
    assert sum(dealt) > sum(wanted.values()) / 2
    for found in quick, full:
        assert {name: spots.total() for name, spots in found.items()} == wanted
    cpu, ports = Counter(), Counter()
    for name, (_, size, kind) in workloads.items():
        spots = quick[name]
        cpu.update({n: pods * size for n, pods in spots.items()})
        ports.update(spots if kind == "port" else ())
        zones = [sum(pods for n, pods in spots.items() if n % 3 == zone) for zone in range(3)]
        assert kind == "tolerant" or all(n % 7 for n in spots)
        assert kind != "selector" or all(n % 10 for n in spots)
        assert kind != "alone" or set(spots.values()) == {1}
        assert kind != "spread" or max(zones) - min(zones) <= 1
        assert kind != "avoids" or name == "w0" or not spots & quick["w0"]
    assert max(cpu.values()) <= 4000
    assert max(ports.values()) == 1


def test_a_list_made_for_small_pods_does_not_fill_a_node_with_a_large_one(monkeypatch):
    """Small pods prefer the empty nodes of 2 CPUs. One of 1900m scores a half-empty 32 higher."""
    monkeypatch.setattr(scheduler, "_MANY_GROUPS", 50)
    small, large = ([f"{size}{n}" for n in range(120)] for size in ("small", "large"))
    nodes = [*(node(name, "2", "8Gi") for name in small), *(node(n, "32", "128Gi") for n in large)]
    waiting = [deployment(f"w{n}", pod_spec("10m", "10Mi"), replicas=1) for n in range(60)]
    waiting.append(deployment("big", pod_spec("1900m", "4Gi"), replicas=5))
    _, simulation = simulate(*nodes, *running("base", pod_spec("16", "64Gi"), large), *waiting)

    names = [simulation.setup.table.nodes[at].name for at in placed(simulation, 1)["big"]]

    assert len(names) == 5
    assert set(names) <= set(large)


@pytest.mark.parametrize("seed", range(10))
def test_the_running_count_of_a_large_selection_follows_every_fork(seed):
    chance = random.Random(seed)
    pods = (running(f"w{n}", pod_spec("1m"), [f"n{n % 5:03}"]) for n in range(20))
    snapshot, simulation = simulate(*machines(5), *(one for group in pods for one in group))
    state = simulation.setup.state.fork()
    everyone = state.index.in_namespace("default", ())
    assert everyone.is_large
    states = [state]

    for step in range(150):
        action, pod_class = chance.random(), chance.choice(list(everyone))
        if action < 0.15:
            states.append(states[-1].fork() if action < 0.1 else states[-1].merged())
        elif action < 0.25 and len(states) > 1:
            states.pop()
        elif action < 0.3:
            states[-1].add_nodes([replace(snapshot.nodes[0], name=f"new{step}")])
        elif action < 0.4:
            states[-1].remove(pod_class)
        elif action < 0.7:
            states[-1].add(pod_class, {chance.randrange(len(states[-1].alive)): 2})
        else:
            state = chance.choice(states)
            expected = [sum(state.pods_on(n).values()) for n in range(len(state.alive))]
            assert state.per_node(everyone).tolist() == expected
            zones, left_out = state.table.domains(ZONE), chance.choice([0, 0, 0, 1])
            by_zone = [0] * zones.size
            for at, pods_there in enumerate(expected):
                by_zone[zones.codes[at]] += pods_there * (at != left_out)
            among = ~state.table.mask([left_out])
            assert state.per_domain(everyone, zones, among).tolist() == by_zone


def random_selector(chance, keys, values):
    operators = ["In", "NotIn", "NotIn", "Exists", "DoesNotExist"]
    return tuple(
        Requirement(chance.choice(keys), chance.choice(operators), tuple(chance.sample(values, 2)))
        for _ in range(chance.randrange(3))
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_index_selects_what_trying_every_class_would(seed):
    chance = random.Random(seed)
    keys, values = ["app", "tier", "env"], ["a", "b", "c"]

    def labels():
        return {key: chance.choice(values) for key in chance.sample(keys, 2)}

    state = simulate(node("n"), deployment("w", pod_spec("1")))[1].setup.state
    model, namespaces = state.index.pod_classes[0], {f"ns{n}": labels() for n in range(40)}

    def random_class():
        terms = []
        for _ in range(chance.randrange(3)):
            named = tuple(chance.sample(list(namespaces), chance.randrange(3)))
            across = chance.choice([None, (), (), random_selector(chance, keys, values)])
            terms.append(PodTerm(HOSTNAME, random_selector(chance, keys, values), named, across))
        shape = replace(model.shape, constraints=Constraints(anti_affinity=tuple(terms)))
        namespace = chance.choice(list(namespaces))
        return replace(model, namespace=namespace, labels=labels(), shape=shape)

    def selected(term, owner):
        across = term.namespace_selector
        searched = {*term.namespaces, *(n for n in namespaces if matches(across, namespaces[n]))}
        searched = searched if term.namespaces or across is not None else {owner.namespace}
        return [c for c in classes if c.namespace in searched and matches(term.selector, c.labels)]

    classes = [random_class() for _ in range(120)]
    state = state.fork()
    index = state.index = SelectorIndex(classes, Policies(namespace_labels=namespaces))
    for one in classes:
        state.add(one, {0: 1})
    apart = {one: set() for one in classes}
    for owner in classes:
        for term in owner.shape.constraints.anti_affinity:
            found, expected = index.selected_by(term, owner), selected(term, owner)
            assert list(found) == expected
            assert state.per_domain(found, state.table.hosts, state.alive)[0] == len(expected)
            apart[owner].update(expected)
            for other in expected:
                apart[other].add(owner)
    for one in classes:
        assert {c for _, peers in index.anti_affinity_peers(one) for c in peers} == apart[one]


def sharing_a_spread(spots, skew):
    """One workload for each list of nodes, all counted by the same rule."""
    selector = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
    rule = spread("", ZONE, maxSkew=skew)[0] | {"labelSelector": selector}
    spec = pod_spec("100m", topologySpreadConstraints=[rule])
    nodes = [node(name, labels={ZONE: name}) for name in "abc"]
    pods = (one for n, names in enumerate(spots) for one in running(f"w{n}", spec, names))
    return simulate(*nodes, *pods)[1].steady(0)


@pytest.mark.parametrize(("skew", "is_refuted"), [(2, True), (3, False)])
def test_a_failed_zone_bounds_a_spread_rule_that_workloads_share(skew, is_refuted):
    """Zone a counts none, so b and c, which have two each, take a pod only at a skew of 3."""
    problem = problem_after(sharing_a_spread(["abc", "abc"], skew), [FailNodes([0])])

    assert bool(bound_obstacles(problem.state, relax(problem))) == is_refuted


@pytest.mark.parametrize(("skew", "answer"), [(19, "none"), (20, "exists")])
def test_the_solver_holds_all_workloads_to_the_rule_that_they_share(skew, answer):
    """Zone a counts none, so b and c take `skew` pods each. Forty workloads have one to move."""
    problem = problem_after(sharing_a_spread(["a"] * 40, skew), [FailNodes([0])])
    demands = relax(problem)

    assert not bound_obstacles(problem.state, demands)
    assert solve(problem.state, demands) == answer


def test_what_that_bound_refutes_has_no_placement():
    chance, refuted = random.Random(0), 0
    for _ in range(30):
        spots = [chance.choices("abc", k=chance.randint(1, 3)) for _ in range(4)]
        events = [FailNodes([0]), Cordon([1][: chance.randrange(2)])]
        problem = problem_after(sharing_a_spread(spots, chance.randint(1, 5)), events)
        demands = relax(problem)
        if bound_obstacles(problem.state, demands):
            refuted += 1
            assert solve(problem.state, demands) == "none"
            assert scheduler.pack(problem.state.fork(), problem.groups)
    assert 5 < refuted < 30


def test_only_the_last_pod_is_held_to_the_skew_that_all_others_leave():
    """In turn: early goes to a, then free's three, which have no rule, and then last goes to b."""
    selector = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
    rule = spread("", ZONE, nodeAffinityPolicy="Ignore")[0] | {"labelSelector": selector}

    def in_zone(name, zone, replicas, *rules):
        spec = pod_spec("100m", nodeSelector={ZONE: zone}, topologySpreadConstraints=rules)
        return deployment(name, spec, replicas=replicas)

    nodes = [node(name, labels={ZONE: name}) for name in "ab"]
    pods = in_zone("early", "a", 1, rule), in_zone("free", "a", 3), in_zone("last", "b", 1, rule)
    setup = simulate(*nodes, *pods)[1].setup
    last = next(g.pod_class for g in setup.missing if g.pod_class.workload.key.name == "last")

    assert solve(setup.state, relax(Problem(setup.state, setup.missing, last=last))) == "exists"


@pytest.mark.parametrize("seed", range(4))
def test_the_status_of_a_wide_budget_follows_each_eviction(seed):
    """Forty Deployments of 1 to 3 pods. One with no pod left, not even Pending, has no say."""
    chance = random.Random(seed)
    replicas = {f"w{n}": chance.randint(1, 3) for n in range(40)}
    pods = [one for name, n in replicas.items() for one in running(name, pod_spec("1m"), "a" * n)]
    wide = disruption_budget("all", selector={}, maxUnavailable=5)
    setup = simulate(node("a"), *pods, wide)[1].setup
    budgets, state = Budgets(setup), setup.state.fork()
    bound, pending = Counter(replicas), Counter()

    for _ in range(60):
        state = chance.choice([state, state.fork()])
        member = chance.choice(setup.members)
        name, action = member.workload.key.name, chance.random()
        if action < 0.1:
            state.add(member.current, {0: 1})
            bound[name] += 1
        elif action < 0.2:
            state.enqueue(PodGroup(member.current, 1))
            pending[name] += 1
        elif state.count(member.running[0]):
            state.evict(Eviction(member.running[0], 0, 1))
            bound[name] -= 1
        status = budgets.status(state, setup.policies.disruption_budgets[0])
        scale = sum(replicas[name] for name in bound + pending)
        assert (status.healthy, status.expected) == (bound.total(), scale)
