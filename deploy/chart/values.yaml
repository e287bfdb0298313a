# run: ebb is the autoscaler. serve: it only watches, beside any autoscaler, and can change nothing.
mode: run

serve:
  # Record ScaleDownBlocked and BlocksScaleDown. The account then gets the right to write events.
  events: false
  # In place of the one below, since nothing depends on a watcher.
  priorityClassName: ""

page:
  # For the mode run. The mode serve always has the page.
  enabled: false
  port: 8086
  # false: it listens on the pod's loopback, for kubectl port-forward. true: the Service has it too.
  # It has no login, and shows the names of all nodes and workloads.
  expose: false

# These two need the Prometheus Operator. labels are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  # Where your copy of ebb's docs folder can be read. Each alert then has a runbook_url into it.
  manualUrl: ""
  # The job label of ebb's metrics. Default: the Service's name, as the ServiceMonitor gives it.
  job: ""
  # By an alert's name: any of {enabled, for, labels}, as in {EbbIdleNodesHeld: {for: 6h}}.
  alerts: {}
# A ConfigMap for Grafana's sidecar, which finds it by these labels.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# aws, gce, azure, clusterapi, externalgrpc or kwok; or none, which only cordons and drains sick
# nodes. Default: clusterapi, or aws if autoDiscovery.clusterName or autoscalingGroups is set.
provider: ""

# Decide and log, but change nothing. The account then gets no right to write.
dryRun: false

# Each becomes a --heal-condition, as in "KernelDeadlock" or "Ready=False,10m".
# Healing needs more rights, which are granted only if this list has an entry.
healConditions: []

# Any other flag of `ebb run` or `ebb serve`, as in "--scale-down-unneeded-time=5m".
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
  # No image is published: run make image, push it, and name it here.
  repository: ebb
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The mode serve runs one at most.
replicas: 2
# For the metrics and the probes.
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
  # cluster-autoscaler's place for the values of serviceAccount. They win.
  serviceAccount: {}
serviceAccount:
  create: true
  # Default: the release's name.
  name: ""
  # For a workload identity, as in eks.amazonaws.com/role-arn or iam.gke.io/gcp-service-account.
  annotations: {}

# The rest are values of cluster-autoscaler's chart, and mean what they do there.

# Another name for provider.
cloudProvider: ""

autoDiscovery:
  # aws: the groups that have all of the tags below.
  # azure: the scale sets tagged cluster-autoscaler-enabled=true and cluster-autoscaler-name=NAME.
  # clusterapi: the groups of this Cluster.
  clusterName: ""
  tags:
    - k8s.io/cluster-autoscaler/enabled
    - k8s.io/cluster-autoscaler/{{ .Values.autoDiscovery.clusterName }}
  # For clusterapi. Each label is a map, as in {team: ml}.
  namespace: ""
  labels: []
# Each {name, minSize, maxSize} becomes a --nodes.
autoscalingGroups: []
# For gce. Each {name, minSize, maxSize} finds the instance groups whose names start so.
autoscalingGroupsnamePrefix: []
# The cloud's --cloud-config. Mount the file there.
cloudConfigPath: ""

awsRegion: ""
# Only if there is no role to take. They go in a Secret.
awsAccessKeyID: ""
awsSecretAccessKey: ""

# These go in a Secret.
azureSubscriptionID: ""
azureResourceGroup: ""
azureVMType: vmss
azureTenantID: ""
azureClientID: ""
azureClientSecret: ""
azureUserAssignedIdentityID: ""
# Labels the pods for the webhook, and annotates the account with azureClientID and azureTenantID.
azureUseWorkloadIdentityExtension: false
azureUseManagedIdentityExtension: false
azureEnableForceDelete: false
azureEnableVMSSEtag: false

# A Secret of your own in place of the chart's, with the keys that cluster-autoscaler's has.
secretKeyRefNameOverride: ""

# Flags, as in {expander: priority}. To repeat one, end its keys in _1, _2 and so on.
extraArgs: {}
# Another name for args.
customArgs: []
# The priority expander's ConfigMap, as in {10: [".*spot.*"]} or as text.
expanderPriorities: null

# By the variable's name: a value; or the {name, key} of a Secret or a ConfigMap.
extraEnv: {}
extraEnvSecrets: {}
extraEnvConfigMaps: {}
envFromSecret: ""
envFromConfigMap: ""
# By the volume's name: the {name, mountPath} of a Secret, and any items.
extraVolumeSecrets: {}

fullnameOverride: ""
# Another name for replicas.
replicaCount: null
# An instance's own role may be out of the reach of a pod's network.
hostNetwork: false
dnsPolicy: ""
