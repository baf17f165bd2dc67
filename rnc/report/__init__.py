"""From findings to tables, figures and one page."""
