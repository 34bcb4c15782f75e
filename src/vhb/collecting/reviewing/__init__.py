"""The way of a new run into the scorecard: it waits in the inbox, gets a label, and is filed."""
