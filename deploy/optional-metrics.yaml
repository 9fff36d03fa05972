# For `kuberoom nodes --use`: what nodes and pods use right now, from metrics-server.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kuberoom-metrics
rules:
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
