"""The cheapest node pools that pass the scenarios."""
