# A short run of self-play PPO, with a network that reads the round's turns in order.
network: gru
total_steps: 2e6
