"""Policy iteration on a critic's opinion of every move."""
