apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2026-12-31T00:07:52Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: node-1
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: a
    name: node-1
    resourceVersion: "254"
    uid: 54ade667-6e80-45a3-a521-95ee21b8b2f0
  spec: {}
  status:
    addresses:
    - address: 10.200.1.1
      type: InternalIP
    - address: node-1
      type: Hostname
    allocatable:
      cpu: 1900m
      ephemeral-storage: "243497856212"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24054500Ki
      pods: "110"
    capacity:
      cpu: "2"
      ephemeral-storage: 264212084Ki
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:52Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:52Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:52Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:53Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - kubelab.local/busybox:1
      sizeBytes: 2130534
    - names:
      - kubelab.local/pause:1
      sizeBytes: 2130502
    nodeInfo:
      architecture: amd64
      bootID: 22222222-2222-4222-8222-222222222222
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 6.1.0
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: 11111111111111111111111111111111
      operatingSystem: linux
      osImage: Debian GNU/Linux 12 (bookworm)
      systemUUID: 11111111111111111111111111111111
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2026-12-31T00:07:53Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: node-2
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: b
    name: node-2
    resourceVersion: "255"
    uid: 1baf6325-56ea-4542-b35a-b42422dceb34
  spec: {}
  status:
    addresses:
    - address: 10.200.1.2
      type: InternalIP
    - address: node-2
      type: Hostname
    allocatable:
      cpu: 1900m
      ephemeral-storage: "243497856212"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24054500Ki
      pods: "110"
    capacity:
      cpu: "2"
      ephemeral-storage: 264212084Ki
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:53Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:53Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:53Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2026-12-31T00:07:53Z"
      lastTransitionTime: "2026-12-31T00:07:53Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - kubelab.local/busybox:1
      sizeBytes: 2130534
    - names:
      - kubelab.local/pause:1
      sizeBytes: 2130502
    nodeInfo:
      architecture: amd64
      bootID: 22222222-2222-4222-8222-222222222222
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 6.1.0
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: 5048c096372a45a3b258d5493d272569
      operatingSystem: linux
      osImage: Debian GNU/Linux 12 (bookworm)
      systemUUID: 5048c096372a45a3b258d5493d272569
kind: List
metadata:
  resourceVersion: ""
