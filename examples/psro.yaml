# PSRO, as tuned for the benchmark: thirtyone train examples/psro.yaml
algorithm: psro.py:PSRO
rules: small
total_steps: 4e6

odd_starts: 0.3

net_arch: [128, 128]
batch_size: 1024
learning_rate: 2e-3
muon_learning_rate: 0.01

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
