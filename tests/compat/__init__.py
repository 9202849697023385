"""`make compat`: the contract suite on the oldest and newest servers that the docs claim."""
