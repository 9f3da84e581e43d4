# Starts one match, and prints its address and port:
#   kubectl create -f deploy/allocation.yaml -o yaml
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Distributed
  selectors:
    - matchLabels:
        agones.dev/fleet: dungeon
  metadata:
    # Each is optional. The name is only for the logs of the servers that the match is on.
    annotations:
      dungeon/name: first match
      dungeon/seed: "7"
      dungeon/floors: "3"
