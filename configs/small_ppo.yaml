# PPO, as tuned for the benchmark.
algorithm: ppo
rules: small
total_steps: 4e6

gae_lambda: 0.3
ent_coef: 0.4
final_ent_coef: 0.08
odd_starts: 0.5
sample_moves: yes
critic_reads_observation: yes

net_arch: [128, 128]
batch_size: 1024
muon_learning_rate: 0.01
learning_rate: 2e-3
critic_arch: [64, 64]

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
