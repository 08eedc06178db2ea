"""The charts. A module for each subject says what they show, and `drawing` draws them."""
