{{- define "ebb.name" -}}
{{- ternary .Release.Name (printf "%s-ebb" .Release.Name) (contains "ebb" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "ebb.account" -}}
{{- .Values.serviceAccount.name | default (include "ebb.name" .) -}}
{{- end -}}

{{- define "ebb.lease" -}}
{{- .Values.leaseName | default (ternary "ebb-heal" "cluster-autoscaler" (eq .Values.provider "none")) -}}
{{- end -}}

{{- define "ebb.status" -}}
{{- .Values.statusConfigMap | default (ternary "ebb-heal-status" "cluster-autoscaler-status" (eq .Values.provider "none")) -}}
{{- end -}}

{{- define "ebb.selector" -}}
app.kubernetes.io/name: ebb
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The metadata of a cluster-wide object. */}}
{{- define "ebb.clusterMetadata" -}}
name: {{ include "ebb.name" . }}
labels:
  {{- include "ebb.selector" . | nindent 2 }}
{{- end -}}

{{- define "ebb.metadata" -}}
{{ include "ebb.clusterMetadata" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{- define "ebb.subjects" -}}
- kind: ServiceAccount
  name: {{ include "ebb.account" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{- define "ebb.cloudConfig" -}}
{{- with .Values.externalgrpc -}}
address: {{ required "set externalgrpc.address to the provider's HOST:PORT" .address | quote }}
grpc_timeout: {{ .timeout }}
{{- if .tlsSecret }}
cert: /etc/ebb/tls/tls.crt
key: /etc/ebb/tls/tls.key
cacert: /etc/ebb/tls/ca.crt
{{- end }}
{{- end }}
{{- end -}}
