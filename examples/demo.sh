#!/bin/sh
# Real questions about the bundled examples. Run it from the project's root, or with `make demo`.
set -eu

ask() {
  printf '\n# %s\n$ kuberoom' "$1"
  shift
  printf ' %s' "$@"
  printf '\n\n'
  # Exit 1 (fail) and 3 (unknown) are answers too.
  kuberoom "$@" || { status=$? && [ "$status" -eq 1 ] || [ "$status" -eq 3 ]; }
}

# shop.yaml is the chart as Helm renders it.
shop=examples/shop.yaml
if command -v helm >/dev/null; then shop=examples/shop; fi

ask "Does the shop chart fit these two nodes?" \
  fit "$shop" -n shop --cluster examples/cluster.yaml
ask "The gateway is tiny. Can it be upgraded there?" \
  fit examples/gateway.yaml --cluster examples/cluster.yaml --scenario rollout
ask "The queue has a disruption budget. Could its node be drained, and what would fix that?" \
  fit examples/queue.yaml --node cpu=2,memory=4Gi,count=2 --scenario drain
ask "What are the cheapest node pools for this cluster, at made-up prices, and what do they save?" \
  plan --cluster examples/plan/cluster.yaml --prices examples/plan/prices.csv
ask "The whole capacity review of a larger, synthetic cluster" \
  review --cluster examples/review --output-dir build/review

printf '\nOpen build/review/report.html. For your own questions: .venv/bin/kuberoom --help\n'
