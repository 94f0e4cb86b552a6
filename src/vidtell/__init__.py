"""Turn video into words on your own CPU."""
