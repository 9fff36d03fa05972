# Written by kuberoom rightsize.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: default_deployment_api.yaml
  target:
    kind: Deployment
    name: api
- path: default_deployment_web.yaml
  target:
    kind: Deployment
    name: web
# kuberoom replaces this file only while it is unedited. Checksum: c8910795011b
