/* Kubernetes objects in YAML, as `kubectl get -o yaml`, must-gather, Istio's bug-report and Cilium's sysdump save them.
 * Pods and events become one record. Other objects are skipped without being parsed, so a file may have any size. */
#pragma once

#include "formats/common/format.h"

extern const struct format kubernetes_yaml_format;
