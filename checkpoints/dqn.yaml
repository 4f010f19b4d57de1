# The run behind the agent `dqn`: thirtyone train checkpoints/dqn.yaml
algorithm: dqn
optimizer: adam
seed: 0
total_steps: 30000000
players: 2
rules: texas
encoding: compact
reward: share
episode: round
share_exponent: 1.0
equal_stakes: true
max_episode_steps: null
opponents: {self: 2.0, past: 1.0, expert: 1.0}
snapshot_every: 1000000
max_snapshots: 8
start_from: null
tables: 1024
rollout_steps: 16
net_arch: [128, 128]
batch_size: 2048
learning_rate: 0.001
final_learning_rate: 0.0
gamma: 1.0
max_grad_norm: 0.5
average_steps: 1000000
eval_every: null
eval_matches: 4000
eval_against: [random, guide, expert]
save_seconds: 30.0
device: cpu
threads: 1
buffer_size: 250000
learning_starts: 50000
replay_ratio: 2.0
n_step: 2
double: true
duelling: true
target_update_interval: 100000
exploration_initial_eps: 0.5
exploration_final_eps: 0.03
exploration_fraction: 0.2
