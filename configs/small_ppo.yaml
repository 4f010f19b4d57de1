# PPO, as tuned for the benchmark.
algorithm: ppo
rules: small
total_steps: 4e6

encoding: odds
learning_seats: all
n_epochs: 1
gae_lambda: 0.3
ent_coef: 0.4
final_ent_coef: 0.08
odd_starts: 0.5
sample_moves: yes
equal_stakes: yes
critic_reads_observation: yes

net_arch: [128, 128]
rollout_steps: 16
batch_size: 1024
optimizer: muon
muon_learning_rate: 0.01
muon_weight_decay: 0.03

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
threads: 1
