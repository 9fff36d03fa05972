"""Everything that kuberoom can find, as typed values with figures, and the words for each.

The other packages decide what is so. Only this one says it, so nothing has to read a message back.
"""
