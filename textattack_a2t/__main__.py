"""TextAttack's command line with the plugin on, for environments that read no ``.pth`` file."""

from textattack.commands.textattack_cli import main

if __name__ == "__main__":
    main()
