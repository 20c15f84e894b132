"""The agent `search`, which plans its way to the next unknown card."""
