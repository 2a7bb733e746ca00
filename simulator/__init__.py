"""A headless server that speaks CARLA's wire protocol. It is not Unreal, and it renders nothing."""
