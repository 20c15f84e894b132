"""Any of our games as an OpenSpiel game, and OpenSpiel's policies and bots as our agents."""
