"""The files that configure a kubelet."""
