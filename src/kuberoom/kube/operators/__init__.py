"""The pods that operators and webhooks add, which no manifest spells out."""
