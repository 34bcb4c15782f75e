"""Changes to a program's text. Nothing here runs a program outside the sandbox."""
