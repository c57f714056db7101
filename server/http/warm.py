"""Importing this module gets a process ready for requests, so that its first is as quick as the rest.

A fork server can preload only by import. It does so once, and every worker starts as a copy of it.
"""

import gc
import importlib
import warnings

from ...engine.limits import Limits
from .replies import reply_to

# NumPy warns of what a program computes, which the answer tells its author. It is no news for the log.
warnings.filterwarnings("ignore", category=RuntimeWarning)
for _jobs in (".lessons", ".files"):  # The other jobs that a worker is given.
    importlib.import_module(_jobs, __package__)
reply_to("graph", b'{"source": "tanh(x*y)", "include": ["view"]}', Limits())
gc.freeze()  # The collector writes to what it visits, which would undo the sharing of these pages.
gc.set_threshold(20_000)  # A request makes thousands of objects that all go when it ends.
