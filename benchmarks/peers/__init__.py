"""The same program for each peer. These run in the peers' own environment."""
