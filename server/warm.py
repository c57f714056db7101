"""Importing this module gets a process ready for requests, so that its first is as quick as the rest.

A fork server can preload only by import. It does so once, and every worker starts as a copy of it.
"""

import gc
import importlib

import orjson

from ..engine.limits import Limits
from .routes import graph, pooled

_REHEARSALS = 10
"""Python specializes a function once it has run eight times."""

importlib.import_module(".app", __package__)  # Every route.
for terms in range(_REHEARSALS):
    body = {"source": "y = 2\ntanh(x*y + x) / exp(y)" + " - x^2" * terms, "include": ["view"]}
    pooled.perform(graph.graph, graph.GraphRequest, orjson.dumps(body), Limits())
gc.freeze()  # The collector writes to what it visits, which would undo the sharing of these pages.
gc.set_threshold(20_000)  # A request makes thousands of objects that all go when it ends.
