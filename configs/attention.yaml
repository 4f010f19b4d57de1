# A short run of self-play PPO, with a network that reads the round's turns in order.
algorithm: ppo
seed: 0
total_steps: 2e6
players: 2
rules: texas

network: attention
encoding: sequence
learning_seats: all
optimizer: muon
net_arch: [64, 64]
rollout_steps: 16
batch_size: 1024
n_epochs: 1
gae_lambda: 0.5
share_exponent: 1.7
equal_stakes: yes
ent_coef: 0.1
final_ent_coef: 0.03
eval_matches: 1000
