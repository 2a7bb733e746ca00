"""Child processes that never outlive their parent, however it dies."""
