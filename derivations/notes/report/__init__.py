"""Stage 10, report: the results as text, HTML, JSON or CSV, with the user's text escaped."""
