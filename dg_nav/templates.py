"""Fills in the templates for HTML and SDF."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import jinja2


def template(file: Path, **filters: Callable[..., str]) -> jinja2.Template:
    """Every value is escaped, so that a name stays text, and a missing one is an error."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(file.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(file.name)
