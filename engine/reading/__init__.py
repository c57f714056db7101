"""What to show of a text that has run: which output, in which pass, and by which inputs.

The language does what Python does, and looks at no user's name. Whatever is a choice is made here.
"""
