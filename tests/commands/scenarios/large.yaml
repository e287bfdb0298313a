apiVersion: ebb/v1
kind: Scenario
description: A week of about 200 nodes and 3,000 pods, to measure the simulator's own speed.
duration: 168h
groups:
- {name: general, max: 400, size: 150, cpu: 8, memory: 32Gi, price: 0.384}
- {name: memory, max: 50, cpu: 8, memory: 64Gi, price: 0.504}
workloads:
- {name: agent, namespace: kube-system, kind: DaemonSet, cpu: 200m, memory: 256Mi}
- name: service
  copies: 100
  cpu: 500m
  memory: 1500Mi
  replicas: {4h: 14, 13h: 30, 20h: 26}
  period: 24h
  ramp: true
  budget: {maxUnavailable: 10%}
- {name: report, kind: Job, arrivals: 20, runtime: [5m, 2h], parallelism: [1, 4], cpu: 2, memory: 12Gi}
