# Watches every node, and profiles all its processes when it stays busy. It never calls the API server, so it has no
# Role and no token. Its namespace must allow privileged pods, for the node's processes and folder.
# Set the image. Bundles stay in the node's /var/lib/cprof, and are uploaded if the Secret `cprof` has CPROF_UPLOAD_URL.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cprof-watch
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cprof-watch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cprof-watch}
    spec:
      automountServiceAccountToken: false
      hostPID: true
      terminationGracePeriodSeconds: 120
      tolerations:
        - operator: Exists
      containers:
        - name: cprof-watch
          image: localhost/cprof
          args:
            - --all-processes
            - --when=cpu > 90% * cpu_limit for 1m
            - --max-bundles=0
            - --output=/bundles/$(NODE_NAME).tar.gz
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          envFrom:
            - secretRef: {name: cprof, optional: true}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The runtime's own profile lets a container inspect only the processes that have the same profile.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              add: [PERFMON, BPF, SYS_PTRACE, SYSLOG, DAC_OVERRIDE, CHECKPOINT_RESTORE, IPC_LOCK]
          volumeMounts:
            - {name: bundles, mountPath: /bundles}
      volumes:
        - name: bundles
          hostPath: {path: /var/lib/cprof, type: DirectoryOrCreate}
