"""What a set of manifests requests, at rest and at its peaks."""
