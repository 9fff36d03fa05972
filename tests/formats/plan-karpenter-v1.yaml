# The plan's minimum is 1. Karpenter itself keeps no idle nodes.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general-m-eu-west-1a
spec:
  template:
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements:
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - m
      - key: topology.kubernetes.io/zone
        operator: In
        values:
        - eu-west-1a
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: kubernetes.io/arch
        operator: In
        values:
        - amd64
      - key: kubernetes.io/os
        operator: In
        values:
        - linux
  limits:
    cpu: '20'
