"""Results as text for the terminal, Markdown, HTML and JUnit XML."""
