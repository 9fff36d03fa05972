"""What Karpenter and cluster-autoscaler may add to a cluster."""
