"""This package speaks CARLA's wire protocol: MessagePack calls on one port, and binary streams on the next."""
