"""`python -m derivations.publish.playground SITE` adds the runtime to a site that Zensical has built."""

from pathlib import Path

import typer

from derivations.publish.playground.runtime import install_runtime


def main(site_directory: Path) -> None:
    """Write the playground's runtime into SITE_DIRECTORY."""
    install_runtime(site_directory)


if __name__ == "__main__":
    typer.run(main)
