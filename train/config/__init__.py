"""What a training config may say, and how one is found and checked."""
