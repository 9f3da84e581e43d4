# The dungeon on Agones. docs/fleets.md says how to apply it, and what to change first.

# Matches move through this volume. Its files hold the players' secrets, so mount it nowhere else.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dungeon-handovers
spec:
  # Set `storageClassName` to a class that all nodes can mount at once and whose renames are atomic, such as NFS.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: dungeon
spec:
  replicas: 4
  # When a node is drained, the idle servers that take its matches must be on other nodes.
  scheduling: Distributed
  template:
    spec:
      ports:
        - name: default
          portPolicy: Dynamic
          containerPort: 7778
          protocol: UDP
      # The server pings once a second while its loop runs.
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      # By default Agones keeps a game's node from being drained. These games can move.
      eviction:
        safe: Always
      template:
        spec:
          # Keep `--grace-period` equal to this.
          terminationGracePeriodSeconds: 60
          securityContext:
            fsGroup: 10001
          containers:
            - name: dungeon
              # Change this to the name under which you have pushed the image.
              image: dungeon:0.1.0
              args:
                - serve
                - --address=0.0.0.0:7778
                - --chain=/identity/tls.crt
                - --key=/identity/tls.key
                - --agones=/handovers
                - --grace-period=60
              resources:
                requests:
                  cpu: 50m
                  memory: 32Mi
                limits:
                  memory: 128Mi
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: handovers
                  mountPath: /handovers
                - name: identity
                  mountPath: /identity
                  readOnly: true
          volumes:
            - name: handovers
              persistentVolumeClaim:
                claimName: dungeon-handovers
            - name: identity
              secret:
                secretName: dungeon-identity
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: dungeon
spec:
  fleetName: dungeon
  policy:
    type: Buffer
    buffer:
      # Idle servers take both new matches and those that move. Keep as many as one node runs matches.
      bufferSize: 4
      minReplicas: 4
      maxReplicas: 100
  # The default of 30 seconds would use up most of the time for which a match waits.
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 5
