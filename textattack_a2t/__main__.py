"""TextAttack's command line with the plugin on, for environments that read no ``.pth`` file."""

import sys

import textattack
from textattack.commands.textattack_cli import main

if __name__ == "__main__":
    if sys.argv[1:2] == ["doctor"] and not hasattr(textattack, "a2t"):
        sys.exit("Plugin: off. Unset TEXTATTACK_A2T_DISABLE, or install 'textattack>=0.3.11,<0.4'.")
    main()
