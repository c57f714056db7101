"""Guided lessons. Each is one TOML file in `course/`, `classics/` or an instructor's own folder."""
