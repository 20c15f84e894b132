"""The games behind other libraries' interfaces: PettingZoo, OpenSpiel and TextArena."""
