"""``python -m natscene`` runs the command."""

from natscene.cli.app import main

if __name__ == "__main__":
    main()
