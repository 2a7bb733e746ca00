"""Has an agent drive an episode, and writes its log, its videos and the cause of any failure."""
