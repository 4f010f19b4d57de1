"""Policy iteration on paired playouts."""
