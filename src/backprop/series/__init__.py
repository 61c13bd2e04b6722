"""Series in time: from a table to evenly spaced values, their seasons, and a network's inputs."""
