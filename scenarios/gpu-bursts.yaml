apiVersion: ebb/v1
kind: Scenario
description: >
  A week of a machine learning team. Sweeps and training runs take many GPUs in bursts and must not
  be evicted; inference follows the day, under a budget; data preparation needs only CPUs.
duration: 168h
groups:
- {name: cpu-4, min: 2, max: 20, cpu: 4, memory: 16Gi, price: 0.192,
   reserved: {cpu: 80m, memory: 1500Mi}}
- {name: cpu-16, max: 20, cpu: 16, memory: 64Gi, price: 0.768, reserved: {cpu: 110m, memory: 3Gi}}
- {name: gpu-1, max: 40, cpu: 8, memory: 32Gi, gpus: 1, price: 1.212, boot: 4m,
   reserved: {cpu: 90m, memory: 2Gi}, taints: ["nvidia.com/gpu:NoSchedule"]}
- {name: gpu-4, max: 12, cpu: 48, memory: 192Gi, gpus: 4, price: 5.672, boot: 5m,
   reserved: {cpu: 190m, memory: 6Gi}, taints: ["nvidia.com/gpu:NoSchedule"]}
workloads:
- {name: node-agent, namespace: kube-system, kind: DaemonSet, cpu: 250m, memory: 400Mi,
   spec: {tolerations: [{operator: Exists}]}}
- {name: coredns, namespace: kube-system, replicas: 2, cpu: 100m, memory: 128Mi,
   budget: {maxUnavailable: 1}}
- {name: tracker, kind: StatefulSet, cpu: 1, memory: 4Gi}
- {name: gateway, replicas: 3, cpu: 500m, memory: 1Gi, budget: {maxUnavailable: 1}}
- name: inference
  copies: 2
  cpu: 4
  memory: 16Gi
  gpus: 1
  start: 2m
  stop: 20s
  replicas: {3h: 2, 10h: 6, 16h: 7, 22h: 3}
  period: 24h
  ramp: true
  weekend: 0.8
  budget: {maxUnavailable: 1}
  spec: &on-gpus
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
- name: sweep
  kind: Job
  cpu: 6
  memory: 24Gi
  gpus: 1
  start: 1m
  parallelism: [2, 16]
  runtime: [20m, 2h]
  arrivals: {0h: 0.05, 9h: 0.6, 19h: 0.1}
  period: 24h
  weekend: 0.2
  safeToEvict: false
  spec: *on-gpus
- name: training
  kind: Job
  cpu: 40
  memory: 160Gi
  gpus: 4
  start: 2m
  parallelism: [1, 2]
  runtime: [1h, 12h]
  arrivals: {0h: 0.02, 10h: 0.2, 20h: 0.02}
  period: 24h
  weekend: 0.2
  safeToEvict: false
  spec: *on-gpus
- name: preparation
  kind: Job
  cpu: 3
  memory: 10Gi
  parallelism: [2, 20]
  runtime: [10m, 1h]
  arrivals: {0h: 0.2, 8h: 1, 18h: 0.2}
  period: 24h
  weekend: 0.3
