"""The models: how each is fetched, converted and run."""
