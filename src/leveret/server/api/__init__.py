"""The REST API: lapinq 1.0.0's routes, and Leveret's beyond them."""
