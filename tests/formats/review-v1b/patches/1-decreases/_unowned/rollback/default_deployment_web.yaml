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
            cpu: '8'
            memory: 8Gi
