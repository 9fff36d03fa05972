about:
  timestamp: 1767225600
compute:
  instance:
    e2-small:
      cost:
        us-central1: {hour: 0.02, hour_spot: 0.006, month: 14.6}
      cpu: 0.5
      ram: 2
    g2-standard-4:
      cost:
        us-central1: {hour: 0.7, month: 511}
      cpu: 4
      l4: 1
      ram: 16
    n2-standard-4:
      cost:
        europe-west4: {hour: 0.22, hour_spot: 0.06, month: 128.48}
        us-central1: {hour: 0.19, hour_spot: 0.05, month: 110.96}
      cpu: 4
      ram: 16
  storage:
    ssd:
      cost:
        us-central1: {month: 0.2}
