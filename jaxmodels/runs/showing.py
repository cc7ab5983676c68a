"""What a run prints, as one line for a prompt and as HTML for a notebook."""

import re
from collections.abc import Iterable
from html import escape
from textwrap import shorten

import pandas as pd

Block = str | pd.DataFrame  # of printed output: a line or a table

NUMBER_FORMAT = "{:.4g}".format
HEADLINE_WIDTH = 100
SHOWN_ROWS = 40
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what lies between two $ signs


def headline(blocks: Iterable[Block]) -> str:
    """The first whole sentence that starts a line of text, or ""."""
    for block in blocks:
        if isinstance(block, str) and (sentence := re.match(r"\s*(.+?\.)(\s|$)", block)):
            return shorten(sentence[1], HEADLINE_WIDTH, placeholder="…")
    return ""


def as_html(title: str, blocks: Iterable[Block], notes: Iterable[str]) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>", *map(_block_as_html, blocks)]
    if listed := "".join(f"<li>{escape(note)}</li>" for note in notes):
        parts.append(f"<ul>{listed}</ul>")
    return f'<div class="{NO_MATHS}">{"".join(parts)}</div>'


def _block_as_html(block: Block) -> str:
    if isinstance(block, str):
        return "".join(f"<p>{escape(line)}</p>" for line in block.splitlines() if line)
    return block.to_html(index=False, na_rep="", float_format=NUMBER_FORMAT, max_rows=SHOWN_ROWS, border=0, escape=True)
