"""These modules compute what many drives say together: means, estimates, intervals and progress."""
