apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  template:
    spec:
      containers:
      - name: app
        resources:
          requests:
            cpu: '1'
            memory: 4Gi
# kuberoom replaces this file only while it is unedited. Checksum: c5f848d11f7d
