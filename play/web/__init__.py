"""The table in the browser: a JSON API over the functions that the commands use, and the page in `static/`."""
