"""`statlearn check` in the browser, under Pyodide. Its scripts are in `docs/assets/playground/`."""
