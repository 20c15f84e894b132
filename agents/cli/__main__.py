from card_agents.cli import main

main()
