"""Table play: what `play`, `replay`, `advise` and `chart` are built from. Not a public API."""

__all__: list[str] = []
