"""The state of unfinished training, from which it goes on after a crash."""
