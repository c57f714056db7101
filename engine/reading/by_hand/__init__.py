"""A backward pass that was written by hand, found by its numbers.

    log ──search──▶ output and seed ──finals──▶ right or wrong ──tracing──▶ the line ──marks──▶ claims

`watching.py` runs these at the right moments, and `loops.py` follows a training loop past its first pass.
"""
