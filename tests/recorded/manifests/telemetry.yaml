# A platform's add-on as `kustomize build` prints it: sorted keys, its own namespace and defaults.
apiVersion: v1
kind: Namespace
metadata:
  name: telemetry
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.telemetry.example.com
spec:
  group: telemetry.example.com
  names:
    kind: Route
    plural: routes
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          match:
            enum:
            - '!='
            - =
            - =~
            type: string
        type: object
    served: true
    storage: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: telemetry-reader
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - list
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: telemetry
spec:
  limits:
  - default:
      memory: 200Mi
    defaultRequest:
      cpu: 35m
    type: Container
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: telemetry
value: 1000
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: collector
  namespace: telemetry
spec:
  selector:
    matchLabels:
      app: collector
  template:
    metadata:
      labels:
        app: collector
    spec:
      containers:
      - image: example.com/telemetry/collector:0.31
        name: collector
        ports:
        - containerPort: 4317
          hostPort: 4317
        resources:
          requests:
            cpu: 102m
            memory: 180Mi
      - image: example.com/telemetry/reloader:0.31
        name: reloader
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: telemetry
      tolerations:
      - operator: Exists
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ingester
  namespace: telemetry
spec:
  podManagementPolicy: Parallel
  replicas: 3
  selector:
    matchLabels:
      app: ingester
  serviceName: ingester
  template:
    metadata:
      labels:
        app: ingester
    spec:
      containers:
      - image: example.com/telemetry/store:0.31
        name: ingester
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 300m
            memory: 1200Mi
      initContainers:
      - image: example.com/telemetry/store:0.31
        name: check-disk
        resources:
          limits:
            memory: 1300Mi
      - image: example.com/telemetry/proxy:2.4
        name: proxy
        resources:
          requests:
            cpu: 50m
            memory: 64Mi
        restartPolicy: Always
      - image: example.com/telemetry/store:0.31
        name: replay-log
        resources:
          requests:
            cpu: 600m
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  namespace: telemetry
spec:
  selector:
    matchLabels:
      app: gateway
  template:
    metadata:
      labels:
        app: gateway
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app: gateway
            topologyKey: kubernetes.io/hostname
      containers:
      - image: example.com/telemetry/proxy:2.4
        name: gateway
        resources:
          limits:
            cpu: 250m
