# Self-play PPO for longer than quickstart, with a larger network to match.
algorithm: ppo
total_steps: 3e7
net_arch: [128, 128]
critic_arch: [64, 64]
