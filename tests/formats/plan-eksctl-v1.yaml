# Fill in the cluster's name.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: CLUSTER
  region: eu-west-1
managedNodeGroups:
- name: general-m-eu-west-1a
  instanceType: m
  spot: false
  availabilityZones:
  - eu-west-1a
  minSize: 1
  desiredCapacity: 1
  maxSize: 1
  maxPodsPerNode: 110
