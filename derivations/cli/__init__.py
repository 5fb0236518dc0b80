"""The `statlearn` command: options, output and exit statuses."""
