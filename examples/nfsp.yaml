# NFSP, as tuned for the benchmark: thirtyone train examples/nfsp.yaml
algorithm: nfsp.py:NFSP
rules: small
total_steps: 4e6

anticipatory: 0.5
epsilon: 0.25
odd_starts: 0.3

net_arch: [128, 128]
batch_size: 1024
muon_learning_rate: 0.01
encoding: compact
learning_rate: 2e-3
muon_weight_decay: 0

eval_every: 1e6
eval_exploitability: yes
eval_against: expert
