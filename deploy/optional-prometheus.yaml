# Optional: Prometheus through the API server, for --prometheus-service.
# --prometheus-discover also needs `list` on services in the whole cluster.
#
# RISK: a holder can send any GET to any Service in the namespace, from the API server's
# address. Apply it only in Prometheus' own namespace, or use --prometheus-url, which needs no right.
#
#   kubectl apply -n monitoring -f deploy/optional-prometheus.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kuberoom-prometheus
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get]
