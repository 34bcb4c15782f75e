"""Takes the owner's answers to an audit's leads, by flags or at the keyboard."""
