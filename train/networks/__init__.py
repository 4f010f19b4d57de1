"""The torch side of the networks that checkpoints hold."""
