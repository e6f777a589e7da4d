# Collects once from the pods that match, through the API server, and uploads one bundle. Apply it in their namespace.
# Set the image, the selector and the port. The Secret `cprof` holds CPROF_UPLOAD_URL, and any other variable.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cprof-debug
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cprof-debug
rules:
  - {apiGroups: [""], resources: [pods, events], verbs: [list]}
  - {apiGroups: [""], resources: [pods/proxy, pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cprof-debug
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cprof-debug}
subjects:
  - {kind: ServiceAccount, name: cprof-debug}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: cprof-debug
spec:
  # Status 1 is a bundle that lacks something. It has been uploaded, so it is not collected again.
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      serviceAccountName: cprof-debug
      restartPolicy: Never
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cprof-debug
          image: localhost/cprof
          args: [--selector, app=shop, --port, "6060", --duration, 2m]
          workingDir: /bundles
          envFrom:
            - secretRef: {name: cprof}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: bundles, mountPath: /bundles}
      volumes:
        - {name: bundles, emptyDir: {}}
