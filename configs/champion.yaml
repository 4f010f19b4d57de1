# The network that `champion` plays while three or more players are in. Repeats in a list add weight.
algorithm: ppo
seed: 31
total_steps: 1.1e8
players: [2, 2, 2, 2, 3, 4, 4, 4, 6, 9]
rules: [texas, texas, texas, texas, texas, texas, scat, scat, scat, scat, scat, blitz, county, blind, points, wild, high_low]

encoding: compact
learning_seats: one
net_arch: [256, 128]
tables: 2040
optimizer: adam
learning_rate: 2e-3
n_epochs: 2
gae_lambda: 0.3
ent_coef: 0.08
final_ent_coef: 0.01

eval_matches: 8000
eval_against: [guide, expert]
