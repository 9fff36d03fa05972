# An application as `helm template` prints it, with the oddities of real charts.
---
# Source: tickets/templates/networkpolicy.yaml
---
# Source: tickets/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tickets
  annotations:
automountServiceAccountToken: false
---
# Source: tickets/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: tickets-export-template
data:
  # Text, which runs nothing.
  exporter.yaml: |
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: exporter}
    spec:
      replicas: 9
      template: {spec: {containers: [{name: a, resources: {requests: {cpu: "9"}}}]}}
---
# Source: tickets/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: tickets-web
spec:
  selector: {app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http, nodePort: null}
---
# Source: tickets/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickets-web
  labels: &web
    app.kubernetes.io/name: tickets
    app.kubernetes.io/component: web
spec:
  replicas: 3
  revisionHistoryLimit: 10
  selector:
    matchLabels: *web
  template:
    metadata:
      labels: *web
      annotations:
        checksum/config: "0e5f1c"
    spec:
      serviceAccountName: tickets
      affinity:
        podAffinity:

        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                labelSelector: {matchLabels: *web}
                topologyKey: kubernetes.io/hostname
        nodeAffinity:

      initContainers:
        # More memory than the containers together, and less CPU.
        - name: build-assets
          image: example.com/tickets/assets:4.2.0
          resources:
            requests: {cpu: 100m, memory: 0.75Gi}
      containers:
        - name: web
          image: "example.com/tickets/web:4.2.0"
          ports:
            - {name: http, containerPort: 8080}
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          resources:
            limits: {cpu: 1, memory: 1Gi, ephemeral-storage: 2Gi}
            requests: {cpu: 0.25, memory: 384Mi, ephemeral-storage: 50Mi}
        - name: metrics
          image: example.com/tickets/metrics:1.9
          resources:
            limits: {cpu: 30m, memory: 48M}
---
# Source: tickets/templates/worker.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickets-worker
spec:
  # The autoscaler sets the replicas.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      nodeSelector: {}
      tolerations: []
      containers:
        - name: worker
          image: example.com/tickets/worker:4.2.0
          resources:
            limits: {memory: 129e6}
            requests: {cpu: "0.15"}
---
# Source: tickets/templates/worker-hpa.yaml
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tickets-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tickets-worker}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
---
# Source: tickets/templates/mailer.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickets-mailer
spec:
  replicas:
  strategy: {type: Recreate, rollingUpdate: null}
  selector:
    matchLabels: {app.kubernetes.io/component: mailer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mailer}
    spec:
      containers:
        - name: mailer
          image: example.com/tickets/mailer:4.2.0
          resources:
            {}
---
# Source: tickets/templates/maintenance.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickets-maintenance-page
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/component: maintenance}
  template:
    metadata:
      labels: {app.kubernetes.io/component: maintenance}
    spec:
      containers:
        - name: page
          image: example.com/tickets/static:4.2.0
          resources:
            requests: {cpu: 500m, memory: 64Mi}
---
# Source: tickets/charts/database/templates/statefulset.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tickets-database
spec:
  replicas: 2
  serviceName: tickets-database
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: database}
  template:
    metadata:
      labels: {app.kubernetes.io/component: database}
    spec:
      initContainers:
        - name: permissions
          image: example.com/database:17
          resources: &small
            limits: {cpu: 150m, memory: 192Mi}
            requests: {cpu: 100m, memory: 128Mi}
      containers:
        - name: database
          image: example.com/database:17
          resources:
            limits: {cpu: "1.5", memory: 1.5Gi}
        - name: archiver
          image: example.com/database:17
          resources:
            <<: *small
            requests: {cpu: 20m}
---
# Source: tickets/templates/digest.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: tickets-yearly-digest
spec:
  schedule: "0 4 1 7 *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: digest
              image: example.com/tickets/worker:4.2.0
              resources:
                requests: {cpu: 400m, memory: 256Mi}
---
# Source: tickets/templates/tests/connection.yaml
apiVersion: v1
kind: Pod
metadata:
  name: tickets-test-connection
  annotations:
    "helm.sh/hook": test
spec:
  restartPolicy: Never
  containers:
    - name: probe
      image: example.com/tickets/probe:4.2.0
      resources:
        requests: {cpu: 700m, memory: 32Mi}
---
# Source: tickets/templates/migrate.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: tickets-migrate
  annotations:
    "helm.sh/hook": pre-install,pre-upgrade
    "helm.sh/hook-delete-policy": before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example.com/tickets/web:4.2.0
          resources:
            requests: {cpu: 200m, memory: 256Mi}
