"""Beliefs about hidden hands, and rollouts from them."""
