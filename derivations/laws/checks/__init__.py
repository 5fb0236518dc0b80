"""The check of each law in the catalogue, one module per method. The runner imports them all."""
