# clusterapi, externalgrpc or kwok; or none, which only cordons and drains sick nodes.
provider: clusterapi

# Decide and log, but change nothing. The account then gets no right to write.
dryRun: false

# Each becomes a --heal-condition, as in "KernelDeadlock" or "Ready=False,10m".
# Healing needs more rights, which are granted only if this list has an entry.
healConditions: []

# Any other flag of `ebb run`, as in "--scale-down-unneeded-time=5m".
args: []
env: []

clusterapi:
  # Each becomes a --node-group-auto-discovery, as in "clusterapi:clusterName=prod".
  autoDiscovery: []
  apiGroup: cluster.x-k8s.io
  # Where machine templates are, which tell the size of a node in an empty group.
  infrastructureApiGroups: [infrastructure.cluster.x-k8s.io]

externalgrpc:
  # The provider's HOST:PORT. Required.
  address: ""
  # A Secret with tls.crt, tls.key and ca.crt, for mutual TLS. Empty: plain text.
  tlsSecret: ""
  timeout: 5s

image:
  # No image is published: build deploy/Dockerfile, push it, and name it here.
  repository: ebb
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
port: 8085
priorityClassName: system-cluster-critical
resources:
  requests:
    cpu: 100m
    memory: 128Mi
podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - key: node-role.kubernetes.io/control-plane
    operator: Exists
    effect: NoSchedule
  - key: node-role.kubernetes.io/master
    operator: Exists
    effect: NoSchedule
  - key: CriticalAddonsOnly
    operator: Exists
# Default: prefer the control plane, and prefer a node without the other replica.
affinity: {}
# For a provider that runs beside ebb, or a kubeconfig.
extraContainers: []
extraVolumes: []
extraVolumeMounts: []

# Default: cluster-autoscaler's names, so that the two never act at once. With the provider none,
# which runs beside an autoscaler: ebb-heal and ebb-heal-status.
leaseName: ""
statusConfigMap: ""

rbac:
  create: true
serviceAccount:
  create: true
  # Default: the release's name.
  name: ""
  annotations: {}
