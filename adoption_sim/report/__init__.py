"""A run as a page: report.html, and what a notebook shows."""
