apiVersion: ebb/v1
kind: Scenario
description: >
  A week of a data and build platform: nightly pipelines, Spark jobs that need memory, builds by
  day that must not be evicted, and the services that run them all.
duration: 168h
groups:
- {name: general-4, min: 2, max: 60, cpu: 4, memory: 16Gi, price: 0.192,
   reserved: {cpu: 80m, memory: 1500Mi}}
- {name: general-16, max: 40, cpu: 16, memory: 64Gi, price: 0.768,
   reserved: {cpu: 110m, memory: 3Gi}}
- {name: compute-8, max: 40, cpu: 8, memory: 16Gi, price: 0.340,
   reserved: {cpu: 90m, memory: 1500Mi}}
- {name: compute-32, max: 20, cpu: 32, memory: 64Gi, price: 1.360,
   reserved: {cpu: 150m, memory: 3Gi}}
- {name: memory-16, max: 30, cpu: 16, memory: 128Gi, price: 1.008,
   reserved: {cpu: 110m, memory: 4Gi}}
workloads:
- {name: node-agent, namespace: kube-system, kind: DaemonSet, cpu: 250m, memory: 400Mi,
   spec: {tolerations: [{operator: Exists}]}}
- {name: coredns, namespace: kube-system, replicas: 2, cpu: 100m, memory: 128Mi,
   budget: {maxUnavailable: 1}}
- {name: orchestrator, replicas: 2, cpu: 1, memory: 3Gi, budget: {minAvailable: 1}}
- {name: queue, kind: StatefulSet, replicas: 3, cpu: 1, memory: 4Gi, start: 40s,
   budget: {maxUnavailable: 1}}
- {name: tool, copies: 8, cpu: 300m, memory: 1Gi}
- name: consumer
  copies: 3
  cpu: 1
  memory: 2Gi
  replicas: {1h: 14, 5h: 4, 12h: 8, 22h: 4}
  period: 24h
  ramp: true
  noise: 0.15
- name: pipeline
  kind: Job
  cpu: 2
  memory: 6Gi
  parallelism: [2, 24]
  runtime: [10m, 3h]
  arrivals: {0h: 1, 1h: 7, 4h: 1}
  period: 24h
- name: spark
  kind: Job
  cpu: 3500m
  memory: 26Gi
  start: 30s
  parallelism: [2, 16]
  runtime: [15m, 4h]
  arrivals: {0h: 0.2, 2h: 1.5, 5h: 0.2, 9h: 0.7, 18h: 0.2}
  period: 24h
  weekend: 0.6
- name: build
  kind: Job
  cpu: 3
  memory: 4Gi
  parallelism: [1, 6]
  runtime: [4m, 40m]
  arrivals: {0h: 0.5, 8h: 4, 11h: 18, 16h: 16, 19h: 2}
  period: 24h
  ramp: true
  weekend: 0.1
  safeToEvict: false
