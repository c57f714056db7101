"""A program read as a network: its layers, the size of the gradient in each, and why it may not learn.

`pieces` lists the array operations, `parameters` tells weights from data, `network` gathers the operations
into layers, and `findings` judges the numbers. None of them looks at what the user called anything.
"""
