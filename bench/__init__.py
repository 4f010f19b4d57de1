"""The speed benchmarks behind `thirtyone bench`. Not a public API."""

__all__: list[str] = []
