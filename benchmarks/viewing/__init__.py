"""A trace as HTML, for the site and for a file of its own."""

from benchmarks.viewing.trace_view import render_page, render_trace

__all__ = ["render_page", "render_trace"]
