apiVersion: v2
name: ebb
description: A Kubernetes node autoscaler that gets groups to zero, and says why when it can't
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.24.0-0"
