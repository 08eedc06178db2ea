"""How long-running work tells the command line what it is doing."""


class Progress:
    """Ignores everything; the command line has a subclass that shows it."""

    def __init__(self, outer: "Progress | None" = None) -> None:
        """`outer` is that of the work of which this is a quiet part."""
        self._outer = outer

    def waiting(self, message: str) -> None:
        """Another run holds this one up. That is told, however quiet this part is."""
        if self._outer:
            self._outer.waiting(message)
        else:
            self.building(message)

    def note(self, message: str) -> None:
        """Something worth a line of its own."""

    def building(self, message: str) -> None:
        """A compilation or the like starts, which takes a while."""
        self.note(message)

    def begin(self, stage: str, items: int, effort: float) -> None:
        """A stage starts. `effort` is in any unit that is proportional to time."""

    def advance(self, items: int, effort: float) -> None:
        """That much more of the stage is done."""
