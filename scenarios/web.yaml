apiVersion: ebb/v1
kind: Scenario
description: >
  A week of a shop's services, whose replicas follow the day. Each has a disruption budget, the
  caches keep apart, and new versions are rolled out on some afternoons.
duration: 168h
groups:
- {name: general-4, min: 2, max: 60, cpu: 4, memory: 16Gi, price: 0.192,
   reserved: {cpu: 80m, memory: 1500Mi}}
- {name: general-8, max: 40, cpu: 8, memory: 32Gi, price: 0.384, reserved: {cpu: 90m, memory: 2Gi}}
- {name: general-16, max: 30, size: 5, cpu: 16, memory: 64Gi, price: 0.768,
   reserved: {cpu: 110m, memory: 3Gi}}
- {name: compute-8, max: 40, cpu: 8, memory: 16Gi, price: 0.340,
   reserved: {cpu: 90m, memory: 1500Mi}}
- {name: memory-8, max: 20, cpu: 8, memory: 64Gi, price: 0.504, reserved: {cpu: 90m, memory: 3Gi}}
workloads:
- {name: node-agent, namespace: kube-system, kind: DaemonSet, cpu: 350m, memory: 600Mi,
   spec: {tolerations: [{operator: Exists}]}}
- {name: coredns, namespace: kube-system, replicas: 3, cpu: 100m, memory: 128Mi,
   budget: {maxUnavailable: 1}}
- name: storefront
  cpu: 1
  memory: 1500Mi
  start: 20s
  stop: 15s
  replicas: {4h: 10, 9h: 30, 13h: 42, 17h: 38, 20h: 56, 23h: 22}
  period: 24h
  ramp: true
  noise: 0.08
  weekend: 1.15
  budget: {maxUnavailable: 10%}
  changes: {38h: {labels: {version: v2}}, 86h: {labels: {version: v3}}}
- name: api
  cpu: 2
  memory: 6Gi
  start: 1m
  stop: 25s
  replicas: {4h: 6, 9h: 16, 13h: 22, 20h: 28, 23h: 12}
  period: 24h
  ramp: true
  noise: 0.08
  budget: {minAvailable: 80%}
  changes: {15h: {labels: {version: v2}}, 62h: {labels: {version: v3}}}
- name: search
  cpu: 1500m
  memory: 12Gi
  start: 2m
  replicas: {4h: 3, 12h: 7, 20h: 9}
  period: 24h
  ramp: true
  budget: {maxUnavailable: 1}
- name: service
  copies: 12
  cpu: 400m
  memory: 1Gi
  replicas: {4h: 2, 12h: 5, 20h: 6}
  period: 24h
  ramp: true
  budget: {maxUnavailable: 1}
- {name: back-office, copies: 6, cpu: 250m, memory: 1Gi}
- name: cache
  kind: StatefulSet
  replicas: 3
  cpu: 1
  memory: 10Gi
  start: 45s
  budget: {maxUnavailable: 1}
  spec:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
