# DQN, as tuned for the benchmark. It does best when most moves in training are random.
algorithm: dqn
rules: small
total_steps: 4e6

encoding: odds
exploration_initial_eps: 0.7
exploration_final_eps: 0.7
n_step: 1
replay_ratio: 1
target_update_interval: 3e4
average_steps: 1e6
equal_stakes: yes

net_arch: [128, 128]
rollout_steps: 16
batch_size: 1024
optimizer: muon
muon_weight_decay: 0.03

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
threads: 1
