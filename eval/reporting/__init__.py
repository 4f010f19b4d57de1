"""Results as grids, CSV, HTML and plots."""
