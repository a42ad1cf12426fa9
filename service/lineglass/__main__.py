"""The entry point of the `lineglass` command."""

import sys

INTERRUPTED = 130


def main() -> None:
    try:
        from lineglass.cli.main import run

        run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
