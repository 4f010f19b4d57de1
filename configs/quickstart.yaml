# A good two-player agent in about two minutes of self-play. Every key left out has its default.
algorithm: ppo
seed: 0
total_steps: 4e6
players: 2
rules: texas
