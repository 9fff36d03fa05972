# Optional: `fit --server-dry-run`, in the namespace where the release would go.
#
# RISK: this is not read-only. Kubernetes has no right for dry runs alone, so a holder can run any
# pod that the namespace admits, and mount any Secret there. Grant it to those who may deploy there.
#
#   kubectl apply -n shop -f deploy/optional-dry-run.yaml
#   kubectl create rolebinding kuberoom-dry-run -n shop --role kuberoom-dry-run --user NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kuberoom-dry-run
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
