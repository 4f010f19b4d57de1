# Masked double duelling DQN, against itself, its past selves and a baseline.
algorithm: dqn
seed: 0
total_steps: 3e7
players: 2
rules: texas

opponents: {self: 2, past: 1, expert: 1}
equal_stakes: yes
rollout_steps: 16
learning_rate: 1e-3
n_step: 2
replay_ratio: 2
average_steps: 1e6   # action values are noisy, and their average picks better moves
eval_matches: 4000
threads: 1
