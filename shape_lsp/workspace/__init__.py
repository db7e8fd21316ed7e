"""The only layer that reads the user's files. It hands out snapshots."""
