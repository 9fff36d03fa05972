#!/bin/sh
# `helm room`. Helm keeps its own flags for itself and passes them on as variables.
set -eu

stop() {
  echo "helm room: $1" >&2
  exit 2
}

case "${1:-}" in
  footprint | fit) ;;
  "" | -h | --help)
    echo "usage: helm room footprint|fit CHART [FLAGS]; each has its own --help"
    exit 0
    ;;
  *) stop "the commands are footprint and fit; for the others, run kuberoom itself" ;;
esac
command -v kuberoom >/dev/null || stop "kuberoom is not on PATH; install it first"
# Without these, the answer would be about another cluster or user than Helm's.
if [ -n "${HELM_KUBEAPISERVER:-}${HELM_KUBETOKEN:-}" ]; then
  stop "--kube-apiserver and --kube-token are not passed on; use a kubeconfig"
fi

question=$1
shift
if [ "${HELM_NAMESPACE:-default}" != default ]; then set -- "--namespace=$HELM_NAMESPACE" "$@"; fi
if [ -n "${HELM_KUBECONTEXT:-}" ]; then set -- "--context=$HELM_KUBECONTEXT" "$@"; fi
if [ -n "${HELM_KUBEASUSER:-}" ]; then set -- "--as=$HELM_KUBEASUSER" "$@"; fi
set -f
IFS=,
for group in ${HELM_KUBEASGROUPS:-}; do set -- "--as-group=$group" "$@"; done
# Charts are rendered by the Helm that was called.
case "${HELM_BIN:-}" in */*) PATH="${HELM_BIN%/*}:$PATH" ;; esac
exec kuberoom "$question" "$@"
