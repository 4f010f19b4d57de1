# A good two-player agent in well under a minute of self-play on one core. Every key left out has its default.
algorithm: ppo
seed: 0
total_steps: 2.6e6
players: 2
rules: texas

learning_seats: all
optimizer: muon
muon_learning_rate: 0.04
learning_rate: 4e-3
net_arch: [64, 64]
critic_arch: [32, 32]
tables: 2048
rollout_steps: 10
n_epochs: 1
gae_lambda: 0.7
share_exponent: 1.7
equal_stakes: yes
ent_coef: 0.14
final_ent_coef: 0.05
eval_matches: 1000
