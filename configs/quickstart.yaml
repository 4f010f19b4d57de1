# A good two-player agent in half a minute of self-play on one core. The recipe is PPO's defaults.
total_steps: 2.6e6
