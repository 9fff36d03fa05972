# Pods that wait on examples/cluster.yaml. Read the two files together.
apiVersion: v1
kind: Pod
metadata: {name: report, namespace: default}
spec:
  nodeSelector: {kubernetes.io/hostname: edge1}
  containers:
    - name: report
      image: example.test/report
      resources:
        requests: {cpu: 100m, memory: 64Mi}
status: {phase: Pending}
---
apiVersion: v1
kind: Pod
metadata: {name: transcode, namespace: default}
spec:
  containers:
    - name: transcode
      image: example.test/transcode
      resources:
        requests: {cpu: 1700m, memory: 256Mi}
status: {phase: Pending}
