apiVersion: ebb/v1
kind: Scenario
description: Short jobs without end, each with a name and labels of its own.
duration: 1h
groups:
- {name: workers, min: 20, max: 60, cpu: 16, memory: 64Gi}
workloads:
- {name: web, replicas: 100, cpu: 500m, memory: 1Gi}
- name: task
  kind: Job
  cpu: 250m
  memory: 512Mi
  parallelism: [2, 6]
  runtime: [30s, 2m]
  arrivals: {0h: 6000}
  period: 24h
