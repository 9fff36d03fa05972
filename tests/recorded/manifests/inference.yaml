# Manifests as people write them, in a List: devices, a sandbox, and requests for a whole pod.
apiVersion: v1
kind: List
items:
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: sandbox
    overhead:
      podFixed: {cpu: 250m, memory: 160Mi}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: model-server}
    spec:
      replicas: 2
      selector: {matchLabels: {app: model-server}}
      template:
        metadata: {labels: {app: model-server}}
        spec:
          containers:
            - name: server
              image: example.com/inference/server:7
              resources:
                requests: {cpu: 2, memory: 6G}
                limits: {nvidia.com/gpu: 1, hugepages-2Mi: 256Mi}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: user-code}
    spec:
      replicas: 4
      selector: {matchLabels: {app: user-code}}
      template:
        metadata: {labels: {app: user-code}}
        spec:
          runtimeClassName: sandbox
          containers:
            - name: runner
              image: example.com/inference/runner:7
              resources:
                # A fraction of a millicore is rounded up.
                requests: {cpu: "0.1234", memory: "262144Ki"}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: router}
    spec:
      replicas: 2
      selector: {matchLabels: {app: router}}
      template:
        metadata: {labels: {app: router}}
        spec:
          resources:
            requests: {cpu: 400m, memory: 300Mi}
          containers:
            - name: router
              image: example.com/inference/router:7
              resources:
                requests: {cpu: 100m, ephemeral-storage: 1Gi}
            - name: cache
              image: example.com/inference/cache:7
  - apiVersion: v1
    kind: ReplicationController
    metadata: {name: legacy-api}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: legacy-api}}
        spec:
          containers:
            - name: api
              image: example.com/inference/api:1
              resources:
                requests: {cpu: 75m, memory: 100000000}
  - apiVersion: v1
    kind: Pod
    metadata: {name: notebook}
    spec:
      containers:
        - name: notebook
          image: example.com/inference/notebook:7
          resources:
            requests: {cpu: 0, memory: 1Gi}
            limits: {cpu: 2, memory: 4Gi}
