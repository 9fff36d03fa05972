# The Helm plugin, in the form that both Helm 3 and Helm 4 read.
name: room
version: 0.1.0
usage: check what a chart requests, and whether it fits
description: Runs kuberoom footprint or kuberoom fit in Helm's namespace and context.
platformCommand:
  - command: $HELM_PLUGIN_DIR/deploy/helm-room.sh
