algorithm: ppo
seed: 31
total_steps: 110000000
players: [2, 2, 2, 2, 3, 4, 4, 4, 6, 9]
rules: [texas, texas, texas, texas, texas, texas, scat, scat, scat, scat, scat, blitz, county, blind, points, wild,
  high_low]
encoding: compact
reward: share
episode: round
share_exponent: 1.7
equal_stakes: true
max_episode_steps: null
opponents: {self: 1.0}
snapshot_every: 1000000
max_snapshots: 8
start_from: null
tables: 2040
rollout_steps: 16
net_arch: [256, 128]
batch_size: 2048
learning_rate: 0.002
final_learning_rate: 0.0
gamma: 1.0
max_grad_norm: 0.5
average_steps: null
eval_every: null
eval_matches: 8000
eval_against: [guide, expert]
save_seconds: 30.0
device: cpu
threads: 1
precision: bfloat16
n_epochs: 2
gae_lambda: 0.3
clip_range: 0.2
ent_coef: 0.08
final_ent_coef: 0.01
vf_coef: 0.5
critic_sees_cards: true
