apiVersion: ebb/v1
kind: Scenario
description: >
  A week of a data science platform. People open notebooks during office hours, which must never be
  evicted, and start Dask clusters from them, whose workers may be.
duration: 168h
groups:
- {name: core, min: 2, max: 4, cpu: 4, memory: 16Gi, price: 0.192, labels: {purpose: core},
   reserved: {cpu: 80m, memory: 1500Mi}}
- {name: user-4, max: 40, cpu: 4, memory: 32Gi, price: 0.252, reserved: {cpu: 80m, memory: 2Gi},
   boot: 3m, labels: {purpose: user}, taints: ["dedicated=user:NoSchedule"]}
- {name: user-8, max: 30, cpu: 8, memory: 64Gi, price: 0.504, reserved: {cpu: 90m, memory: 3Gi},
   boot: 3m, labels: {purpose: user}, taints: ["dedicated=user:NoSchedule"]}
- {name: user-16, max: 20, cpu: 16, memory: 128Gi, price: 1.008, reserved: {cpu: 110m, memory: 4Gi},
   boot: 3m, labels: {purpose: user}, taints: ["dedicated=user:NoSchedule"]}
workloads:
- {name: node-agent, namespace: kube-system, kind: DaemonSet, cpu: 250m, memory: 400Mi,
   spec: {tolerations: [{operator: Exists}]}}
- {name: coredns, namespace: kube-system, replicas: 2, cpu: 100m, memory: 128Mi,
   budget: {maxUnavailable: 1}}
- {name: hub, kind: StatefulSet, cpu: 500m, memory: 2Gi, start: 30s}
- {name: proxy, replicas: 2, cpu: 250m, memory: 512Mi, budget: {minAvailable: 1}}
- {name: prometheus, kind: StatefulSet, cpu: 1, memory: 6Gi, start: 1m}
- name: notebook
  kind: Pod
  cpu: 500m
  memory: 4Gi
  start: 40s
  runtime: [45m, 9h]
  arrivals: {0h: 0.3, 7h: 2, 9h: 22, 12h: 8, 14h: 14, 17h: 4, 20h: 1}
  period: 24h
  ramp: true
  weekend: 0.12
  spec: &on-user-nodes
    nodeSelector: {purpose: user}
    tolerations: [{key: dedicated, value: user}]
- name: large-notebook
  kind: Pod
  cpu: 3
  memory: 24Gi
  start: 40s
  runtime: [1h, 10h]
  arrivals: {0h: 0.05, 8h: 1.5, 18h: 0.2}
  period: 24h
  weekend: 0.12
  spec: *on-user-nodes
- name: dask
  kind: Job
  cpu: 1
  memory: 6Gi
  start: 30s
  parallelism: [4, 32]
  runtime: [15m, 3h]
  arrivals: {0h: 0.1, 9h: 2.5, 19h: 0.3}
  period: 24h
  weekend: 0.2
  spec: *on-user-nodes
- name: dashboard
  copies: 12
  cpu: 250m
  memory: 3Gi
  start: 30s
  spec: *on-user-nodes
