algorithm: playout
seed: 31
total_steps: 7000000
players: 2
rules: [texas, texas, texas, texas, texas, texas, texas, texas, texas, scat, scat, scat, scat, scat, blitz, county,
  blind, points, wild, high_low]
encoding: compact
share_exponent: 1.7
opponents: {self: 1.0}
snapshot_every: 1000000
max_snapshots: 8
start_from: champion
tables: 4000
rollout_steps: 1
net_arch: [256, 128]
batch_size: 1024
learning_rate: 0.0008
final_learning_rate: 0.0
max_grad_norm: 0.5
average_steps: null
eval_every: null
eval_matches: 8000
eval_against: [guide, expert]
save_seconds: 30.0
device: cpu
threads: 1
precision: float32
n_epochs: 2
temperature: 0.15
final_temperature: 0.03
compare_within: 0.35
