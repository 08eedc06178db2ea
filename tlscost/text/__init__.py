"""Text that people write or read: quantities, lists, sheets and formatted numbers."""
