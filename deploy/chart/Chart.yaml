apiVersion: v2
name: ebb
description: A Kubernetes node autoscaler that gets groups to zero, and says why when it can't
type: application
# The project's one version: the programs, the package and the image take it from here.
version: &version 0.1.0
appVersion: *version
kubeVersion: ">=1.24.0-0"
