import sys

from card_agents.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
