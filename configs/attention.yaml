# A short run of self-play PPO, with a network that reads the round's turns in order.
network: attention
total_steps: 2e6
