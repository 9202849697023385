"""A state machine that plays the same operations on every store, and compares what they show.

To add a feature, give `adapter.Client` a method for each operation and `machine.Machine` a rule
that plays it. What a user can see of it goes into `Client.look`, or `Client.survey` if it is slow.
"""
