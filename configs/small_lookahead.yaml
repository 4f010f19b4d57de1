# Lookahead, as tuned for the benchmark.
algorithm: lookahead
rules: small
total_steps: 4e6

encoding: odds
temperature: 0.1
final_temperature: 0.02
exploration: 0.25
plays_replies: yes
removes_luck: yes
sample_moves: yes
critic_arch: [128, 128]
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
