"""A Kvrocks cluster with flash on each node. run.sh starts it."""
