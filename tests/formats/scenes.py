"""What `kubectl describe nodes` prints."""

DESCRIBED = """\
Name:               gpu-1
Roles:              <none>
Labels:             kubernetes.io/hostname=gpu-1
                    pool=gpu
Taints:             dedicated=gpu:NoSchedule
                    slow:PreferNoSchedule
Unschedulable:      true
Conditions:
  Type    Status  Reason
  ----    ------  ------
  Ready   False   KubeletNotReady
Capacity:
  cpu:             4
  memory:          8Gi
  nvidia.com/gpu:  2
  pods:            110
Allocatable:
  cpu:             3900m
  memory:          7Gi
  nvidia.com/gpu:  2
  pods:            110
Non-terminated Pods:  (2 in total)
  Namespace    Name   CPU Requests  CPU Limits  Memory Requests  Memory Limits  Age
  ---------    ----   ------------  ----------  ---------------  -------------  ---
  ml           train  1 (25%)       2 (51%)     1Gi (14%)        0 (0%)         5m
  kube-system  proxy  100m (2%)     0 (0%)      0 (0%)           0 (0%)         9d
Allocated resources:
  (Total limits may be over 100 percent, i.e., overcommitted.)
  Resource        Requests     Limits
  --------        --------     ------
  cpu             1100m (28%)  2 (51%)
  memory          1Gi (14%)    0 (0%)
  nvidia.com/gpu  1            1
Events:           <none>
"""
