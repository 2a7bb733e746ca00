"""What makes an agent the same agent on another day, so that one run never mixes two."""
