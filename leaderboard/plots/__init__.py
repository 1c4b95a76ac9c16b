"""Plots of published boards, drawn on the server as SVG."""
