apiVersion: ebb/v1
kind: Scenario
description: ebb's own controller, on a cluster that exists only in memory.
duration: 90m
groups:
- {name: system, min: 1, max: 1, cpu: 2, memory: 8Gi, price: 0.10}
- {name: workers, min: 0, max: 5, cpu: 8, memory: 32Gi, price: 0.38}
workloads:
- {name: log-agent, namespace: kube-system, kind: DaemonSet, cpu: 100m, memory: 128Mi}
- {name: ingress, namespace: shop, cpu: 500m, memory: 512Mi, replicas: {0s: 1, 5m: 3, 30m: 1}}
- name: render
  namespace: shop
  cpu: 3
  memory: 8Gi
  replicas: {5m: 6, 30m: 0}
- name: checkout
  namespace: shop
  cpu: 500m
  memory: 1Gi
  replicas: {15m: 1}
  budget: {minAvailable: 1}
  changes:
    61m: {budget: {maxUnavailable: 1}}
scenes:
- at: 5m
  text: A busy spell begins. Six large pods arrive, and the group "workers" grows from zero.
- at: 30m
  text: The busy spell ends, and the group shrinks.
- at: 60m
  text: One worker is still there. "ebb explain" says why.
  explain: true
- at: 61m
  text: "Someone changes that budget to maxUnavailable: 1, and the group reaches zero."
