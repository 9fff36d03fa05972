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
            cpu: '2'
            memory: 4Gi
# kuberoom replaces this file only while it is unedited. Checksum: e481e717868e
