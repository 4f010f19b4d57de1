# Lookahead, as tuned for the benchmark.
algorithm: lookahead
rules: small
total_steps: 4e6

temperature: 0.1
final_temperature: 0.03
exploration: 0.25
sample_moves: yes
critic_arch: [128, 128]

net_arch: [128, 128]
muon_learning_rate: 0.01

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
