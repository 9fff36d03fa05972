"""A whole capacity review: findings by size, proposals by owner, and a safe order."""
