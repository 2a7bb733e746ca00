"""CARLA's wire protocol: MessagePack calls on one port, binary streams on the next."""
