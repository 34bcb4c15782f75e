"""Code as an answer: data sets of functions and their tests, with a checker that runs in the sandbox."""
