apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  replicas: 1
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
    spec:
      containers:
        - name: wiki
          image: registry.example/wiki:2
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          volumeMounts:
            - {name: uploads, mountPath: /uploads}
      volumes:
        - name: uploads
          persistentVolumeClaim: {claimName: uploads}
