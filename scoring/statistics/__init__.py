"""What many drives say together: means, estimates, intervals and progress."""
