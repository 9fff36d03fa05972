"""What the kubelet must reserve for the node's own daemons."""
