apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: default
spec:
  template:
    spec:
      containers:
      - name: app
        resources:
          requests:
            cpu: 500m
            memory: 1Gi
# kuberoom replaces this file only while it is unedited. Checksum: 551fea53053b
