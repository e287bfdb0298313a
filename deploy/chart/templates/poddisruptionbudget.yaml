apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ebb.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "ebb.selector" . | nindent 6 }}
