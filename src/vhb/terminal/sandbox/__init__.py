"""Runs scripts under bubblewrap. What a run writes becomes a layer, which later runs start from."""
